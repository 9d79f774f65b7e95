// A run as text. It may be unfinished, and may lack all but its spec and curve.
#ifndef VERBATIM_ANALYSIS_REPORT_RUN_REPORT_H_
#define VERBATIM_ANALYSIS_REPORT_RUN_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "analysis/report/curve.h"
#include "base/text.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim {

// The last epoch, whole or not, with the latest validation; or that of the best validation, if the
// result has its weights. Absent before the first step.
std::optional<EpochSummary> FinalEpoch(const RunInfo& run);

// Null unless the result has the weights of its best validation.
const StepRecord* BestStep(const RunInfo& run);
std::vector<EpochSummary> WholeEpochs(const RunInfo& run);
// On the spec's target, and on its stop_at or budget.
Verdict FinalVerdict(const RunInfo& run);
Verdict StopVerdict(const RunInfo& run);
std::string TimeText(int64_t seconds);

// Labels and values, for TableText.
using Rows = std::vector<std::vector<std::string>>;

// The hashes, steps, energy, losses and the verdicts on the target and on stopping.
Rows RunRows(const RunInfo& run);
Rows ProvenanceRows(const RunInfo& run);

std::string EpochTable(const RunInfo& run);

// The time, memory and energy of each rank and phase.
std::string PhaseTable(const RunInfo& run);

// A row for each run. One that failed has only its name.
std::string SummaryTable(const std::vector<RunInfo>& runs);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_REPORT_RUN_REPORT_H_

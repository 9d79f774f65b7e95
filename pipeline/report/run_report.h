// A run as JSON and as text. It may be unfinished, and may lack all but its spec and curve.
#ifndef VERBATIM_PIPELINE_REPORT_RUN_REPORT_H_
#define VERBATIM_PIPELINE_REPORT_RUN_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "pipeline/report/curve.h"
#include "pipeline/report/text.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim {

// The last epoch, whole or not, with the latest validation; or that of the best validation, if the
// result has its weights. Absent before the first step.
std::optional<EpochSummary> FinalEpoch(const RunInfo& run);

// The keys that `run --json`, `show --json` and results.json share.
JsonObject RunJson(const RunInfo& run);

// RunJson with the epochs, the phases and the provenance.
JsonObject ResultsJson(const RunInfo& run);

// Labels and values, for TableText.
using Rows = std::vector<std::vector<std::string>>;

// The hashes, steps, energy, losses and the verdicts on the target and on stopping.
Rows RunRows(const RunInfo& run);
Rows ProvenanceRows(const RunInfo& run);

std::string EpochTable(const RunInfo& run);

// The time, memory and energy of each rank and phase. The JSON is an array of objects.
std::string PhaseTable(const RunInfo& run);
std::string PhasesJson(const RunInfo& run);

// A row for each run. One that failed has only its name.
std::string SummaryTable(const std::vector<RunInfo>& runs);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_REPORT_RUN_REPORT_H_

// A run as JSON. It may be unfinished, and may lack all but its spec and curve.
#ifndef VERBATIM_ANALYSIS_REPORT_RUN_JSON_H_
#define VERBATIM_ANALYSIS_REPORT_RUN_JSON_H_

#include "base/json.h"
#include "pipeline/run/profile.pb.h"
#include "pipeline/run/run_info.pb.h"

#include <string>
#include <utility>
#include <vector>

namespace verbatim {

// The keys that `run --json`, `show --json` and results.json share.
Json RunJson(const RunInfo& run);
// Those, with the epochs, the phases, the provenance and the energy of each counter.
Json ResultsJson(const RunInfo& run);
// An object for each rank and phase.
Json PhasesJson(const RunInfo& run);

// The timer's events in Chrome's JSON trace format, which Perfetto and chrome://tracing open.
// Each rank of each named experiment becomes a track, whose time starts at 0.
std::string TimelineText(
    const std::vector<std::pair<std::string, std::vector<RankProfile>>>& experiments);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_REPORT_RUN_JSON_H_

// Exporting and citing a sweep, all of whose runs have ended.
#ifndef VERBATIM_ANALYSIS_SWEEP_PUBLISH_H_
#define VERBATIM_ANALYSIS_SWEEP_PUBLISH_H_

#include <string>

#include "absl/status/statusor.h"
#include "analysis/sweep/load.h"
#include "evidence/cite.h"

namespace verbatim {

// Writes the file of its results and returns the path. `out` is as for OutputPath.
absl::StatusOr<std::string> ExportSweep(Context& context, LoadedSweep loaded,
                                        const std::string& out);

// It exports the sweep too, unless that is from a file of results and `out` is empty. `force` is as
// for Cite.
absl::StatusOr<Citation> CiteSweep(Context& context, LoadedSweep loaded, const std::string& out,
                                   bool force);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_SWEEP_PUBLISH_H_

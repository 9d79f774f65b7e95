// A sweep's hashes, and its results as one text file (docs/sweeps.md).
#ifndef VERBATIM_ANALYSIS_SWEEP_RESULTS_H_
#define VERBATIM_ANALYSIS_SWEEP_RESULTS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "analysis/sweep/sweep.pb.h"

namespace verbatim::sweep {

inline constexpr size_t kMaxResultsBytes = 64 << 20;

Experiment SpecOf(const Setting& setting, const Point& point);

// The id of a sweep of this setting alone.
std::string SettingId(const Setting& setting);

// Sets the format and the id, and the result if every point has finished or diverged.
void Seal(Results& results);

// Both give InvalidArgument unless every point has ended and every id fits its spec.
absl::StatusOr<std::string> PrintResults(const Results& results);
absl::StatusOr<Results> ParseResults(std::string_view text, std::string_view file_name);

}  // namespace verbatim::sweep

#endif  // VERBATIM_ANALYSIS_SWEEP_RESULTS_H_

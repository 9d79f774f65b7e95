#ifndef VERBATIM_GOLDEN_CHECK_H_
#define VERBATIM_GOLDEN_CHECK_H_

#include <string>

#include "absl/status/statusor.h"
#include "pipeline/trace/trace.h"

namespace verbatim {

// If the file is missing, the error says how to record it.
absl::StatusOr<Trace> ReadGolden(const std::string& path);

// Cuts a longer trace to its first records.
void KeepFirstSteps(int steps, Trace& trace);

// Trains `spec` afresh for as many steps as `recorded` has. OK only if every bit of the curve, the
// id, and the result (if one is recorded) agree. The error names the first step that differs.
absl::Status CheckAgainst(const Experiment& spec, const Trace& recorded,
                          const std::string& device = "cpu");

}  // namespace verbatim

#endif  // VERBATIM_GOLDEN_CHECK_H_

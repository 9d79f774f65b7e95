// The text of goldens and pins: a Trace as a textproto, a step to a line (docs/identity.md).
#ifndef VERBATIM_EVIDENCE_TRACE_TRACE_H_
#define VERBATIM_EVIDENCE_TRACE_TRACE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "evidence/trace/trace.pb.h"

namespace verbatim {

inline constexpr size_t kMaxTraceBytes = 64 << 20;

// For a NATIVE spec it is on the scale of evidence/trace/closeness.h.
double DefaultTolerance(const Experiment& spec);

// `spec` has data.records_sha256. `steps` is how long `curve` is meant to be. `result` is empty
// unless the run is finished. The tolerance is the spec's default. A curve of more than
// `most_records` steps is thinned (evidence/trace/thin.h).
Trace MakeTrace(const Experiment& spec, Curve curve, int64_t steps, std::string_view result = "",
                int64_t most_records = 2'000);

// The steps of a finished run, had no stop_at ended it.
inline int64_t PlannedSteps(const Trace& trace) {
  return trace.has_planned_steps() ? trace.planned_steps() : trace.steps();
}

// InvalidArgument if the curve is empty, short, out of order or not finite, the spec breaks a rule,
// or the id is not the spec's. The two functions below check this too.
absl::Status CheckTrace(const Trace& trace);

absl::StatusOr<std::string> PrintTrace(const Trace& trace);
absl::StatusOr<Trace> ParseTrace(std::string_view text, std::string_view file_name);

// Whether `text` is meant as a trace and not as a spec.
bool LooksLikeTrace(std::string_view text);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_TRACE_TRACE_H_

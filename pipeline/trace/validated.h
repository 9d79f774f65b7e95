#ifndef VERBATIM_PIPELINE_TRACE_VALIDATED_H_
#define VERBATIM_PIPELINE_TRACE_VALIDATED_H_

#include <optional>
#include <string_view>

#include "pipeline/trace/curve.pb.h"

namespace verbatim {

// Absent if the step's validation has no such metric, or the step has none.
inline std::optional<double> Validated(const StepRecord& step, std::string_view metric) {
  for (const Metric& measured : step.validation()) {
    if (measured.name() == metric) return measured.value();
  }
  return std::nullopt;
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRACE_VALIDATED_H_

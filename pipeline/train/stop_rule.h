// Whether a validation meets a target, and so whether `stop_at` ends a run there.
#ifndef VERBATIM_PIPELINE_TRAIN_STOP_RULE_H_
#define VERBATIM_PIPELINE_TRAIN_STOP_RULE_H_

#include <optional>

#include "pipeline/spec/experiment.pb.h"
#include "pipeline/train/best_validation.h"
#include "pipeline/train/curve.pb.h"

namespace verbatim {

inline bool Meets(const Target& target, double value) {
  return target.has_at_most() ? value <= target.at_most() : value >= target.at_least();
}

inline bool ReachesStop(const Experiment& spec, const StepRecord& step) {
  if (!spec.has_stop_at()) return false;
  const std::optional<double> value = Validated(step, spec.stop_at().metric());
  return value && Meets(spec.stop_at(), *value);
}

// Whether the curve's last step does.
inline bool ReachesStop(const Experiment& spec, const Curve& curve) {
  return !curve.step().empty() && ReachesStop(spec, *curve.step().rbegin());
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_STOP_RULE_H_

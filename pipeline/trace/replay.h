#ifndef VERBATIM_PIPELINE_TRACE_REPLAY_H_
#define VERBATIM_PIPELINE_TRACE_REPLAY_H_

#include "absl/status/statusor.h"
#include "base/status.h"
#include "pipeline/trace/curve.pb.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

// The trainer's latest step, with the state's digest if `expected` has one.
inline StepRecord LatestStep(const Trainer& trainer, const StepRecord& expected) {
  StepRecord step = *trainer.curve().step().rbegin();
  if (expected.has_state() && !step.has_state()) step.set_state(trainer.StateDigest());
  return step;
}

// Takes a new trainer through as many steps as `expected` has, or to its end if that comes first.
// Returns the curve to give to CompareCurves.
inline absl::StatusOr<Curve> Replay(Trainer& trainer, const Curve& expected) {
  Curve actual;
  for (const StepRecord& step : expected.step()) {
    if (trainer.finished()) break;
    VERBATIM_RETURN_IF_ERROR(trainer.Step([] {}));
    *actual.add_step() = LatestStep(trainer, step);
  }
  return actual;
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRACE_REPLAY_H_

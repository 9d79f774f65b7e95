#ifndef VERBATIM_EVIDENCE_TRACE_REPLAY_H_
#define VERBATIM_EVIDENCE_TRACE_REPLAY_H_

#include "absl/status/statusor.h"
#include "base/status.h"
#include "pipeline/train/curve.pb.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

// The trainer's latest step, with the state's digest if `expected` has one.
inline StepRecord LatestStep(const Trainer& trainer, const StepRecord& expected) {
  StepRecord step = *trainer.curve().step().rbegin();
  if (expected.has_state() && !step.has_state()) step.set_state(trainer.StateDigest());
  return step;
}

// Takes a new trainer to the last step of `expected`, or to its end if that comes first.
// Returns the curve to give to CompareCurves.
inline absl::StatusOr<Curve> Replay(Trainer& trainer, const Curve& expected) {
  Curve actual;
  for (const StepRecord& step : expected.step()) {
    while (trainer.steps_done() < step.number() && !trainer.finished()) {
      VERBATIM_RETURN_IF_ERROR(trainer.Step([] {}));
      const bool recorded = trainer.steps_done() == step.number();
      *actual.add_step() = LatestStep(trainer, recorded ? step : StepRecord());
    }
  }
  return actual;
}

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_TRACE_REPLAY_H_

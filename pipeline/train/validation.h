// Scoring the model between steps. It changes no state.
#ifndef VERBATIM_PIPELINE_TRAIN_VALIDATION_H_
#define VERBATIM_PIPELINE_TRAIN_VALIDATION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "models/learner.h"
#include "pipeline/train/communicator.h"
#include "pipeline/train/plan.h"
#include "pipeline/train/shares.h"

namespace verbatim {

// The metrics after this step. The ranks of a communicator, if there is one, share the batches, and
// all get the same bits as a process alone.
absl::StatusOr<Metrics> Validate(const Plan& plan, int64_t step, const Dataset& dataset,
                                 Learner& learner, Communicator* communicator,
                                 const Shares& shares);

// A run must not find out only at its end that its spec names a metric that there is not.
absl::Status CheckMetricNames(const Experiment& spec, const Learner& learner);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_VALIDATION_H_

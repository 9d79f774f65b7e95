#ifndef VERBATIM_PIPELINE_TRAIN_TRAINED_MODEL_H_
#define VERBATIM_PIPELINE_TRAIN_TRAINED_MODEL_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "models/learner.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// The spec's model with the arrays of its model.safetensors. InvalidArgument if they do not fit.
absl::StatusOr<Learner> LoadTrainedModel(const Experiment& spec, const Dataset& dataset,
                                         const Arrays& weights, int64_t steps_done,
                                         const std::string& device = "cpu");

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_TRAINED_MODEL_H_

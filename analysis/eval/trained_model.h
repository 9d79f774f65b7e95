// A finished run's model with its weights, beside its data.
#ifndef VERBATIM_ANALYSIS_EVAL_TRAINED_MODEL_H_
#define VERBATIM_ANALYSIS_EVAL_TRAINED_MODEL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "evidence/context.h"
#include "evidence/lookup.h"
#include "models/learner.h"
#include "pipeline/fetch/prepare.h"

namespace verbatim {

struct TrainedModel {
  OpenedDataset data;  // Check it before keeping what was computed from it.
  std::unique_ptr<Learner> learner;
};

// `recording` has weights. InvalidArgument if they do not fit its spec.
absl::StatusOr<TrainedModel> LoadTrainedModel(Context& context, const Recording& recording,
                                              const Device& device = {});

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_EVAL_TRAINED_MODEL_H_

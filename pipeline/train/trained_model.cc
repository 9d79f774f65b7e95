#include "pipeline/train/trained_model.h"

#include "base/status.h"
#include "pipeline/train/arithmetic.h"
#include "pipeline/train/model_state.h"

namespace verbatim {

absl::StatusOr<Learner> LoadTrainedModel(const Experiment& spec, const Dataset& dataset,
                                         const Arrays& weights, int64_t steps_done,
                                         const std::string& device) {
  VERBATIM_ASSIGN_OR_RETURN(
      Learner learner, Learner::Create(spec.model(), dataset.shape(), spec.seed(), /*copies=*/1,
                                       ArithmeticOf(spec, device)));
  VERBATIM_RETURN_IF_ERROR(WithContext(ModelState(learner).Load(weights), "the weights"));
  learner.SetStep(steps_done);
  return learner;
}

}  // namespace verbatim

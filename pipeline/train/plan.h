#ifndef VERBATIM_PIPELINE_TRAIN_PLAN_H_
#define VERBATIM_PIPELINE_TRAIN_PLAN_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// What the spec and the size of the data decide before any training. Steps count from 1.
class Plan {
 public:
  // InvalidArgument, naming the field, if the spec does not fit the data.
  static absl::StatusOr<Plan> Create(const Experiment& spec, const Dataset& dataset);

  int64_t steps_per_epoch() const { return steps_per_epoch_; }
  int64_t total_steps() const { return steps_per_epoch_ * spec_.training().epochs(); }
  // Epochs count from 1.
  int64_t EpochOf(int64_t step) const { return ((step - 1) / steps_per_epoch_) + 1; }
  double LearningRate(int64_t step) const;
  bool ValidatesAfter(int64_t step) const;

  // The examples of a shard, and of a validation batch.
  int64_t shard_size() const { return spec_.training().batch_size() / spec_.training().shards(); }
  std::vector<int64_t> TrainingExamples(int64_t step, int64_t shard) const;
  std::vector<int64_t> ValidationExamples(int64_t step) const;

 private:
  Plan(Experiment spec, const Dataset& dataset);

  Experiment spec_;
  int64_t train_size_;
  int64_t validation_size_;
  int64_t steps_per_epoch_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_PLAN_H_

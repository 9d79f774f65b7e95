#include "pipeline/train/plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

// The curve holds a record for every step, and a shard's batch is made in one piece.
constexpr int64_t kMostSteps = 5'000'000;
constexpr int64_t kLargestShardBytes = int64_t{1} << 30;

int64_t ExampleBytes(const Dataset& dataset) {
  int64_t bytes = 0;
  for (const auto& [name, array] : dataset.Batch(Split::kTrain, std::array<int64_t, 1>{0})) {
    bytes += std::ssize(array.bytes);
  }
  return bytes;
}

}  // namespace

Plan::Plan(Experiment spec, const Dataset& dataset)
    : spec_(std::move(spec)),
      train_size_(dataset.size(Split::kTrain)),
      validation_size_(dataset.size(Split::kValidation)),
      steps_per_epoch_(spec_.training().steps_per_epoch() > 0
                           ? spec_.training().steps_per_epoch()
                           : train_size_ / spec_.training().batch_size()) {}

absl::StatusOr<Plan> Plan::Create(const Experiment& spec, const Dataset& dataset) {
  Plan plan(spec, dataset);
  const Training& training = spec.training();
  if (training.batch_size() % training.shards() != 0) {
    return BadInput("training.shards is ", training.shards(),
                    " but must divide training.batch_size, ", training.batch_size());
  }
  const int64_t batches = plan.train_size_ / training.batch_size();
  if (batches == 0) {
    return BadInput("training.batch_size is ", training.batch_size(), " but there are only ",
                    plan.train_size_, " training examples");
  }
  if (plan.steps_per_epoch() > batches) {
    return BadInput("training.steps_per_epoch is ", plan.steps_per_epoch(), " but the ",
                    plan.train_size_, " training examples fill only ", batches, " batches");
  }
  if (plan.total_steps() > kMostSteps) {
    return BadInput("training.epochs makes ", plan.total_steps(), " steps; the limit is ",
                    kMostSteps);
  }
  if (plan.shard_size() * ExampleBytes(dataset) > kLargestShardBytes) {
    return BadInput("a shard's examples exceed 1 GiB; lower training.batch_size or raise ",
                    "training.shards");
  }
  return plan;
}

double Plan::LearningRate(int64_t step) const {
  const Optimizer& optimizer = spec_.optimizer();
  if (optimizer.schedule() == Optimizer::CONSTANT) return optimizer.learning_rate();
  const double progress = static_cast<double>(EpochOf(step) - 1) / spec_.training().epochs();
  const double floor = optimizer.final_rate_fraction();
  return optimizer.learning_rate() * (floor + ((1 - floor) / 2 * (1 + numerics::CosPi(progress))));
}

bool Plan::ValidatesAfter(int64_t step) const {
  return step == total_steps() ||
         step % (steps_per_epoch_ * spec_.validation().every_epochs()) == 0;
}

std::vector<int64_t> Plan::TrainingExamples(int64_t step, int64_t shard) const {
  const numerics::Permutation order(train_size_, {.seed = spec_.seed(),
                                                  .purpose = numerics::Purpose::kShuffle,
                                                  .step = static_cast<uint64_t>(EpochOf(step))});
  const int64_t first =
      ((step - 1) % steps_per_epoch_ * spec_.training().batch_size()) + (shard * shard_size());
  std::vector<int64_t> examples(shard_size());
  for (int64_t i = 0; i < shard_size(); ++i) examples[i] = order[first + i];
  return examples;
}

std::vector<int64_t> Plan::ValidationExamples(int64_t step) const {
  const int64_t sample = spec_.validation().sample_size();
  const int64_t count =
      sample == 0 || step == total_steps() ? validation_size_ : std::min(sample, validation_size_);
  std::vector<int64_t> examples(count);
  for (int64_t i = 0; i < count; ++i) examples[i] = i * validation_size_ / count;
  return examples;
}

}  // namespace verbatim

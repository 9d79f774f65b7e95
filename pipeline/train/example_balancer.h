// The orderings that learn from gradients: GraB (Lu, Guo and De Sa, 2022), pair balance and CD-GraB
// (Cooper et al., 2023). An epoch gives each example a sign that keeps a running sum of signed
// gradients short. The next takes the positive examples in order, then the negative ones backwards.
#ifndef VERBATIM_PIPELINE_TRAIN_EXAMPLE_BALANCER_H_
#define VERBATIM_PIPELINE_TRAIN_EXAMPLE_BALANCER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/array.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

class ExampleBalancer {
 public:
  struct Sizes {
    int64_t shards;
    int64_t examples;  // That each shard keeps: a whole number of steps' worth.
    int64_t in_step;   // Examples of each shard in one step.
    int64_t gradient;  // The values of one example's gradient.
  };

  static bool Serves(Training::Ordering ordering);
  // The floats that it needs, with one step's gradients.
  static double Floats(Training::Ordering ordering, const Sizes& sizes);

  // The first epoch takes the examples as they come.
  ExampleBalancer(Training::Ordering ordering, const Sizes& sizes);

  std::vector<int64_t> Examples(int64_t step, int64_t shard) const;
  // Call once after each step, with its gradients [shard, example, value].
  void Observe(int64_t step, std::span<const float> gradients);

  // Its state, under "order/".
  void Export(Arrays& arrays) const;
  absl::Status Check(const Arrays& arrays, int64_t steps_done) const;
  void Import(const Arrays& arrays);

 private:
  int64_t PositionOf(int64_t step) const { return (step - 1) * sizes_.in_step % sizes_.examples; }
  std::span<float> Row(std::vector<float>& rows, int64_t shard) const;
  // Adds a - b to the shard's sum or subtracts it. True if it added.
  bool Balance(int64_t shard, const float* a, const float* b);
  // Gives the example at `position` the shard's first or last free place in the next epoch.
  void Place(int64_t shard, int64_t position, bool in_front);
  void StartEpoch();

  Training::Ordering ordering_;
  Sizes sizes_;
  std::vector<int64_t> current_;   // [shard, position]
  std::vector<int64_t> next_;      // The same, with -1 in free places.
  std::vector<int64_t> in_front_;  // [shard]: the places taken at the start of `next_`.
  std::vector<float> sums_;        // [shard, value], or one row that all share.
  // For GraB alone, both [shard, value]: the last epoch's mean gradient, and this one's so far.
  std::vector<float> last_means_;
  std::vector<float> means_;
  std::vector<float> difference_;  // Scratch.
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_EXAMPLE_BALANCER_H_

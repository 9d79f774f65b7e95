#ifndef VERBATIM_PIPELINE_TRAIN_EXAMPLE_SHUFFLE_H_
#define VERBATIM_PIPELINE_TRAIN_EXAMPLE_SHUFFLE_H_

#include <cstdint>
#include <vector>

#include "numerics/random.h"
#include "pipeline/train/plan.h"

namespace verbatim {

// The random orderings, RESHUFFLE and D_RR. They follow from the seed, so there is nothing to save.
class ExampleShuffle {
 public:
  // The plan must outlive this.
  explicit ExampleShuffle(const Plan& plan) : plan_(plan) {}

  std::vector<int64_t> Examples(int64_t step, int64_t shard);

 private:
  const Plan& plan_;
  int64_t epoch_ = 0;
  std::vector<numerics::Permutation> orders_;  // Of that epoch: one, or one for each shard.
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_EXAMPLE_SHUFFLE_H_

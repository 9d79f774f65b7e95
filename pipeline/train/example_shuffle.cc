#include "pipeline/train/example_shuffle.h"

#include <algorithm>

namespace verbatim {

std::vector<int64_t> ExampleShuffle::Examples(int64_t step, int64_t shard) {
  const bool by_shard = plan_.spec().training().ordering() == Training::D_RR;
  const int64_t orders = by_shard ? plan_.shards() : 1;
  const int64_t length = plan_.train_size() / orders;
  if (epoch_ != plan_.EpochOf(step)) {
    epoch_ = plan_.EpochOf(step);
    orders_.clear();
    for (int64_t i = 0; i < orders; ++i) {
      orders_.emplace_back(length, numerics::RandomAddress{.seed = plan_.spec().seed(),
                                                           .purpose = numerics::Purpose::kShuffle,
                                                           .step = static_cast<uint64_t>(epoch_),
                                                           .item = static_cast<uint64_t>(i)});
    }
  }
  int64_t first = (step - 1) % plan_.steps_per_epoch() * plan_.shard_size();
  int64_t end = first + plan_.shard_size();
  if (!by_shard) {
    const int64_t start = first * plan_.shards();
    const int64_t batch = std::min(plan_.shard_size() * plan_.shards(), length - start);
    first = start + (batch * shard / plan_.shards());
    end = start + (batch * (shard + 1) / plan_.shards());
  }
  const int64_t order = by_shard ? shard : 0;
  std::vector<int64_t> examples = orders_[order].Slice(first, end - first);
  for (int64_t& example : examples) example += order * length;
  return examples;
}

}  // namespace verbatim

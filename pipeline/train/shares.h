// Who computes what. Ranks take items, such as shards, in runs. It cannot change a result.
#ifndef VERBATIM_PIPELINE_TRAIN_SHARES_H_
#define VERBATIM_PIPELINE_TRAIN_SHARES_H_

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

namespace verbatim {

class Shares {
 public:
  // `weights` has a positive number for each rank, or is empty for equal shares.
  explicit Shares(int ranks, std::span<const int> weights = {}) : sums_(ranks + 1) {
    for (int i = 0; i < ranks; ++i) sums_[i + 1] = sums_[i] + (weights.empty() ? 1 : weights[i]);
  }

  // A rank has the items from its first up to the next rank's first. Bounds round to the nearest.
  int64_t FirstItemOf(int rank, int64_t items) const {
    return ((2 * sums_[rank] * items) + sums_.back()) / (2 * sums_.back());
  }

  int64_t CountOf(int rank, int64_t items) const {
    return FirstItemOf(rank + 1, items) - FirstItemOf(rank, items);
  }

  int RankOf(int64_t item, int64_t items) const {
    const auto ends_before = [&](int rank) { return FirstItemOf(rank + 1, items) <= item; };
    const auto ranks = std::views::iota(0, static_cast<int>(sums_.size()) - 1);
    return *std::ranges::partition_point(ranks, ends_before);
  }

 private:
  std::vector<int64_t> sums_;  // Of the weights of the ranks before.
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_SHARES_H_

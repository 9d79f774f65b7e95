// Cutting one pool of items into splits. The test split comes out of what would otherwise validate,
// so holding one out never changes the training split.
#ifndef VERBATIM_DATA_SPLITS_H_
#define VERBATIM_DATA_SPLITS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

inline constexpr std::array kSplits = {Split::kTrain, Split::kValidation, Split::kTest};

// "train", "validation" or "test".
std::string_view SplitName(Split split);
// The split that a folder or file with this usual name, in any letter case, holds.
std::optional<Split> SplitCalled(std::string_view name);

// Something for each split.
template <typename T>
struct BySplit {
  T& of(Split split) { return *std::array{&train, &validation, &test}[static_cast<size_t>(split)]; }
  const T& of(Split split) const {
    return *std::array{&train, &validation, &test}[static_cast<size_t>(split)];
  }

  T train = {};
  T validation = {};
  T test = {};
};

struct SplitFractions {
  double train = 0;
  double test = 0;
};

struct SplitSizes : BySplit<int64_t> {
  // Where a split starts if they lie one after the other.
  int64_t start(Split split) const {
    return (split != Split::kTrain ? train : 0) + (split == Split::kTest ? validation : 0);
  }
};

// Both shares are rounded down, and the rest validates. InvalidArgument, which speaks of `items`,
// if validation or a split with a share above zero would be empty.
absl::StatusOr<SplitSizes> CutSplits(int64_t count, const SplitFractions& fractions,
                                     std::string_view items);

// The same cuts through a shuffle of the items. Each split lists its items in rising order.
absl::StatusOr<BySplit<std::vector<int64_t>>> DrawSplits(int64_t count,
                                                         const SplitFractions& fractions,
                                                         uint64_t split_seed,
                                                         std::string_view items);

}  // namespace verbatim

#endif  // VERBATIM_DATA_SPLITS_H_

#include "data/splits.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "numerics/random.h"

namespace verbatim {

std::string_view SplitName(Split split) {
  return BySplit<std::string_view>{"train", "validation", "test"}.of(split);
}

std::optional<Split> SplitCalled(std::string_view name) {
  const std::string word = absl::AsciiStrToLower(name);
  if (word == "train" || word == "training") return Split::kTrain;
  if (word == "val" || word == "valid" || word == "validation") return Split::kValidation;
  if (word == "test" || word == "testing") return Split::kTest;
  return std::nullopt;
}

absl::StatusOr<SplitSizes> CutSplits(int64_t count, const SplitFractions& fractions,
                                     std::string_view items) {
  if (fractions.train + fractions.test >= 1) {
    return BadInput("train_fraction and test_fraction add up to ", fractions.train + fractions.test,
                    ", which leaves no ", items, " for validation; lower one");
  }
  SplitSizes sizes;
  sizes.train = static_cast<int64_t>(fractions.train * static_cast<double>(count));
  sizes.test = static_cast<int64_t>(fractions.test * static_cast<double>(count));
  sizes.validation = count - sizes.train - sizes.test;
  if ((fractions.train > 0 && sizes.train < 1) || sizes.validation < 1) {
    return BadInput("train_fraction leaves one side of the ", count, " ", items,
                    " empty; use more of them or another share");
  }
  if (fractions.test > 0 && sizes.test < 1) {
    return BadInput("test_fraction takes none of the ", count, " ", items, "; raise or remove it");
  }
  return sizes;
}

absl::StatusOr<BySplit<std::vector<int64_t>>> DrawSplits(int64_t count,
                                                         const SplitFractions& fractions,
                                                         uint64_t split_seed,
                                                         std::string_view items) {
  VERBATIM_ASSIGN_OR_RETURN(const SplitSizes sizes, CutSplits(count, fractions, items));
  const numerics::Permutation order(count,
                                    {.seed = split_seed, .purpose = numerics::Purpose::kSplit});
  BySplit<std::vector<int64_t>> rows;
  for (const Split split : kSplits) {
    for (int64_t i = 0; i < sizes.of(split); ++i) {
      rows.of(split).push_back(order[sizes.start(split) + i]);
    }
    std::ranges::sort(rows.of(split));
  }
  return rows;
}

}  // namespace verbatim

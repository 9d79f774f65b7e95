#include "models/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace verbatim {

double AreaUnderRoc(std::span<const double> positives, std::span<const double> negatives) {
  const auto is_nan = [](double score) { return std::isnan(score); };
  if (std::ranges::any_of(positives, is_nan) || std::ranges::any_of(negatives, is_nan)) return NAN;
  std::vector<double> sorted(negatives.begin(), negatives.end());
  std::ranges::sort(sorted);
  int64_t half_wins = 0;
  for (const double score : positives) {
    const auto ties = std::ranges::equal_range(sorted, score);
    half_wins += (2 * (ties.begin() - sorted.begin())) + std::ssize(ties);
  }
  return static_cast<double>(half_wins) /
         static_cast<double>(2 * positives.size() * negatives.size());
}

}  // namespace verbatim

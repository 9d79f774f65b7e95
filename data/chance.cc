#include "data/chance.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "data/splits.h"

namespace verbatim {
namespace {

// Shorter runs of tokens recur in any language.
constexpr int64_t kLeastTellingContext = 32;
// Repeats are copies if there are this many times as many as chance would give.
constexpr double kMargin = 4;

// An example as the hashes of equal parts of its key. A narrow table has a part for each column.
constexpr size_t kParts = 16;
using Parts = std::array<uint64_t, kParts>;

Parts PartsOf(std::string_view key) {
  const size_t words = (key.size() + 7) / 8;
  Parts parts;
  for (size_t i = 0; i < kParts; ++i) {
    const size_t begin = 8 * (i * words / kParts);
    parts[i] = absl::HashOf(i, key.substr(begin, (8 * ((i + 1) * words / kParts)) - begin));
  }
  return parts;
}

double EqualPairs(const std::vector<uint64_t>& values) {
  absl::flat_hash_map<uint64_t, int64_t> counts;
  int64_t pairs = 0;
  for (const uint64_t value : values) pairs += counts[value]++;
  return static_cast<double>(pairs);
}

// How many pairs of these different examples would be equal by chance. Taking the parts as
// independent gives too few where they are not, so near misses give a second estimate: the pairs
// that differ in one part alone, times the odds that this part agrees.
double ChancePairs(const std::vector<Parts>& examples) {
  const auto count = static_cast<double>(examples.size());
  const double pairs = count * (count - 1) / 2;
  double if_independent = pairs;
  double by_near_misses = 0;
  for (size_t part = 0; part < kParts; ++part) {
    std::vector<uint64_t> own;
    std::vector<uint64_t> rest;
    for (const Parts& example : examples) {
      own.push_back(example[part]);
      rest.push_back(std::accumulate(example.begin(), example.end(), -example[part]));
    }
    const double agreement = (EqualPairs(own) + 1) / (pairs + 1);
    if_independent *= agreement;
    if (agreement < 1)
      by_near_misses = std::max(by_near_misses, EqualPairs(rest) * agreement / (1 - agreement));
  }
  return std::max(if_independent, by_near_misses);
}

}  // namespace

bool ChanceExplainsRepeats(const Dataset& dataset) {
  if (dataset.shape().windows) return dataset.shape().context < kLeastTellingContext;
  absl::flat_hash_map<Parts, int64_t> counts;
  int64_t all = 0;
  for (const Split split : kSplits) {
    for (int64_t i = 0; i < dataset.size(split); ++i)
      ++counts[PartsOf(dataset.ExampleKey(split, i))];
    all += dataset.size(split);
  }
  std::vector<Parts> examples;
  std::map<int64_t, int64_t> with_count;
  int64_t commonest = 0;
  for (const auto& [example, count] : counts) {
    examples.push_back(example);
    commonest = std::max(commonest, ++with_count[count]);
  }
  // Columns that follow from each other, as a city does from its postcode, have no near misses.
  // But they leave few examples, or uneven counts, where copying leaves most with one count.
  const int64_t different = std::ssize(examples);
  if (all >= 3 * different && (different < 100 || 2 * commonest < different)) return true;
  const int64_t repeated = std::max<int64_t>(different - with_count[1], 1);
  return static_cast<double>(repeated) <= kMargin * ChancePairs(examples);
}

}  // namespace verbatim

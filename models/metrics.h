#ifndef VERBATIM_MODELS_METRICS_H_
#define VERBATIM_MODELS_METRICS_H_

#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace verbatim {

// What a model notes while it validates: named lists of numbers, in the order of the batches.
class Tally {
 public:
  void Add(std::string_view name, double value) { lists_[std::string(name)].push_back(value); }

  std::span<const double> List(std::string_view name) const {
    const auto found = lists_.find(name);
    return found == lists_.end() ? std::span<const double>() : found->second;
  }

  double Total(std::string_view name) const {
    const std::span<const double> list = List(name);
    return std::accumulate(list.begin(), list.end(), 0.0);
  }

  using Lists = std::map<std::string, std::vector<double>, std::less<>>;
  const Lists& lists() const { return lists_; }

 private:
  Lists lists_;
};

// Names and values, with "loss" first.
using Metrics = std::vector<std::pair<std::string, double>>;

// The area under the ROC curve: the chance that a positive scores above a negative, a tie counting
// half. NaN if either list is empty or holds NaN.
double AreaUnderRoc(std::span<const double> positives, std::span<const double> negatives);

}  // namespace verbatim

#endif  // VERBATIM_MODELS_METRICS_H_

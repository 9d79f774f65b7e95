#ifndef VERBATIM_MODELS_METRICS_H_
#define VERBATIM_MODELS_METRICS_H_

#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace verbatim {

// What a model notes while it validates: named lists of numbers, in the order of the batches.
class Tally {
 public:
  void Add(std::string_view name, double value) { lists_[std::string(name)].push_back(value); }

  double Total(std::string_view name) const {
    const auto found = lists_.find(name);
    if (found == lists_.end()) return 0;
    return std::accumulate(found->second.begin(), found->second.end(), 0.0);
  }

 private:
  std::map<std::string, std::vector<double>, std::less<>> lists_;
};

// Names and values, with "loss" first.
using Metrics = std::vector<std::pair<std::string, double>>;

}  // namespace verbatim

#endif  // VERBATIM_MODELS_METRICS_H_

// The records of a graph, and the dataset of its nodes.
#ifndef VERBATIM_DATA_GRAPHS_NODES_H_
#define VERBATIM_DATA_GRAPHS_NODES_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

class GraphBuilder {
 public:
  // Every node has as many features as the first.
  void AddNode(std::span<const float> features, std::string class_name);
  // A link has no direction, and counts once however often it is added.
  void Link(int64_t a, int64_t b);
  // For a split that comes with the data. A node that is never assigned is no example.
  void Assign(int64_t node, Split split) { assigned_.emplace_back(node, split); }

  int64_t nodes() const { return std::ssize(classes_); }
  int64_t features() const { return features_; }

  Arrays ToRecords() &&;

 private:
  int64_t features_ = 0;
  std::vector<int64_t> starts_ = {0};
  std::vector<int64_t> columns_;
  std::vector<float> values_;
  std::vector<std::vector<std::string>> classes_;
  std::vector<std::pair<int64_t, int64_t>> links_;
  std::vector<std::pair<int64_t, Split>> assigned_;
};

struct NodeCounts {
  int64_t train_per_class = 0;
  int64_t validation = 0;
  int64_t test = 0;
};

// Unless the records assign the nodes, they are shuffled: the first of each class train, and of the
// others the first validate and the next test.
absl::StatusOr<std::unique_ptr<Dataset>> OpenNodes(const Arrays& records, const NodeCounts& counts,
                                                   uint64_t split_seed);

}  // namespace verbatim

#endif  // VERBATIM_DATA_GRAPHS_NODES_H_

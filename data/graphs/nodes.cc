#include "data/graphs/nodes.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "data/formats/string_table.h"
#include "data/graph.h"
#include "data/splits.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

using NodeLists = BySplit<std::vector<int64_t>>;

template <typename T>
Array List(std::vector<T> values) {
  const int64_t size = std::ssize(values);
  return Array::Of(std::move(values), {size});
}

bool AllBelow(const Array& indices, int64_t bound) {
  return std::ranges::all_of(indices.values<int64_t>(),
                             [&](int64_t index) { return index >= 0 && index < bound; });
}

bool IsSound(const SparseMatrix& matrix, int64_t rows) {
  const std::span<const int64_t> starts = matrix.starts.values<int64_t>();
  return std::ssize(starts) == rows + 1 && starts.front() == 0 && std::ranges::is_sorted(starts) &&
         starts.back() == matrix.columns.shape[0] && matrix.values.shape == matrix.columns.shape &&
         AllBelow(matrix.columns, matrix.width);
}

// `links` holds pairs of different nodes, each pair once.
SparseMatrix Propagation(int64_t nodes, std::span<const int64_t> links) {
  std::vector<std::vector<int64_t>> neighbours(nodes);
  for (int64_t node = 0; node < nodes; ++node) neighbours[node].push_back(node);
  for (size_t i = 0; i < links.size(); ++i) neighbours[links[i]].push_back(links[i ^ 1]);
  std::vector<int64_t> starts = {0};
  std::vector<int64_t> columns;
  std::vector<float> values;
  for (std::vector<int64_t>& row : neighbours) {
    std::ranges::sort(row);
    for (const int64_t other : row) {
      columns.push_back(other);
      const auto degrees = static_cast<double>(row.size() * neighbours[other].size());
      values.push_back(static_cast<float>(1 / std::sqrt(degrees)));
    }
    starts.push_back(std::ssize(columns));
  }
  return {List(std::move(starts)), List(std::move(columns)), List(std::move(values)), nodes};
}

struct Labels {
  explicit Labels(const StringTable& by_node) {
    for (const auto& row : by_node) names.push_back(row[0]);
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    for (const auto& row : by_node) {
      of_node.push_back(std::ranges::lower_bound(names, row[0]) - names.begin());
    }
  }

  std::vector<std::string> names;
  std::vector<int64_t> of_node;
};

absl::StatusOr<NodeLists> DrawNodes(const Labels& labels, const NodeCounts& counts,
                                    uint64_t split_seed) {
  const int64_t nodes = std::ssize(labels.of_node);
  const numerics::Permutation order(nodes,
                                    {.seed = split_seed, .purpose = numerics::Purpose::kSplit});
  std::vector<int64_t> taken(labels.names.size());
  NodeLists lists;
  for (int64_t i = 0; i < nodes; ++i) {
    const int64_t node = order[i];
    if (taken[labels.of_node[node]]++ < counts.train_per_class) {
      lists.train.push_back(node);
    } else if (std::ssize(lists.validation) < counts.validation) {
      lists.validation.push_back(node);
    } else if (std::ssize(lists.test) < counts.test) {
      lists.test.push_back(node);
    }
  }
  if (const auto rarest = std::ranges::min_element(taken); *rarest < counts.train_per_class) {
    return BadInput("train_per_class is ", counts.train_per_class, " but the class ",
                    labels.names[rarest - taken.begin()], " has only ", *rarest, " nodes");
  }
  if (std::ssize(lists.validation) + std::ssize(lists.test) < counts.validation + counts.test) {
    return BadInput("training leaves ", nodes - std::ssize(lists.train), " nodes; lower ",
                    "validation_nodes or test_nodes");
  }
  for (const Split split : kSplits) std::ranges::sort(lists.of(split));
  return lists;
}

absl::StatusOr<NodeLists> AssignedNodes(const Arrays& records, int64_t nodes) {
  NodeLists lists;
  for (const Split split : kSplits) {
    const Array* list = FindArray(records, SplitName(split), DType::kInt64, 1);
    if (list == nullptr || !AllBelow(*list, nodes)) return BadInput("the records hold no split");
    lists.of(split).assign(list->values<int64_t>().begin(), list->values<int64_t>().end());
    if (split != Split::kTest && lists.of(split).empty()) {
      return BadInput("the split file gives no node to ", SplitName(split));
    }
  }
  return lists;
}

class Nodes final : public Dataset {
 public:
  Nodes(Arrays graph, Labels labels, NodeLists lists)
      : graph_(std::move(graph)), labels_(std::move(labels)), lists_(std::move(lists)) {}

  DataShape shape() const override {
    return {.classes = std::ssize(labels_.names), .shared = graph_};
  }
  int64_t size(Split split) const override { return std::ssize(lists_.of(split)); }
  std::vector<std::string> ClassNames() const override { return labels_.names; }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    std::vector<int64_t> nodes;
    std::vector<int64_t> labels;
    for (const int64_t example : examples) {
      nodes.push_back(lists_.of(split)[example]);
      labels.push_back(labels_.of_node[nodes.back()]);
    }
    return {{"nodes", List(std::move(nodes))}, {"labels", List(std::move(labels))}};
  }

 private:
  Arrays graph_;
  Labels labels_;
  NodeLists lists_;
};

}  // namespace

void GraphBuilder::AddNode(std::span<const float> features, std::string class_name) {
  features_ = std::ssize(features);
  for (int64_t column = 0; column < features_; ++column) {
    if (features[column] == 0) continue;
    columns_.push_back(column);
    values_.push_back(features[column]);
  }
  starts_.push_back(std::ssize(columns_));
  classes_.push_back({std::move(class_name)});
}

void GraphBuilder::Link(int64_t a, int64_t b) {
  if (a != b) links_.emplace_back(std::min(a, b), std::max(a, b));
}

Arrays GraphBuilder::ToRecords() && {
  Arrays records = StringRecords("classes", classes_);
  SparseMatrix{List(std::move(starts_)), List(std::move(columns_)), List(std::move(values_)),
               features_}
      .AddTo(records, kNodeFeatures);
  std::ranges::sort(links_);
  links_.erase(std::ranges::unique(links_).begin(), links_.end());
  std::vector<int64_t> ends;
  for (const auto& [a, b] : links_) ends.insert(ends.end(), {a, b});
  records["links"] = Array::Of(std::move(ends), {std::ssize(links_), 2});
  if (assigned_.empty()) return records;
  std::ranges::sort(assigned_);
  NodeLists lists;
  for (const auto& [node, split] : assigned_) lists.of(split).push_back(node);
  for (const Split split : kSplits) records.emplace(SplitName(split), List(lists.of(split)));
  return records;
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenNodes(const Arrays& records, const NodeCounts& counts,
                                                   uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const StringTable classes, ReadStringTable(records, "classes", 1));
  const int64_t nodes = std::ssize(classes);
  const std::optional<SparseMatrix> features = SparseMatrix::From(records, kNodeFeatures);
  const Array* links = FindArray(records, "links", DType::kInt64, 2);
  if (!features || !IsSound(*features, nodes) || links == nullptr || links->shape[1] != 2 ||
      !AllBelow(*links, nodes)) {
    return BadInput("the records hold no graph");
  }
  Labels labels(classes);
  VERBATIM_ASSIGN_OR_RETURN(NodeLists lists, records.contains(SplitName(Split::kTrain))
                                                 ? AssignedNodes(records, nodes)
                                                 : DrawNodes(labels, counts, split_seed));
  Arrays graph;
  features->AddTo(graph, kNodeFeatures);
  Propagation(nodes, links->values<int64_t>()).AddTo(graph, kPropagation);
  return std::make_unique<Nodes>(std::move(graph), std::move(labels), std::move(lists));
}

}  // namespace verbatim

// A graph whose nodes are the examples. A batch holds "nodes" and "labels", both [batch], and the
// graph itself lies in DataShape::shared.
#ifndef VERBATIM_DATA_GRAPH_H_
#define VERBATIM_DATA_GRAPH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "data/dataset.h"

namespace verbatim {

// Row i holds the entries from starts[i] up to starts[i + 1].
struct SparseMatrix {
  static std::optional<SparseMatrix> From(const Arrays& arrays, const std::string& name) {
    const Array* starts = FindArray(arrays, name + ".starts", DType::kInt64, 1);
    const Array* columns = FindArray(arrays, name + ".columns", DType::kInt64, 1);
    const Array* values = FindArray(arrays, name + ".values", DType::kFloat32, 1);
    const Array* width = FindArray(arrays, name + ".width", DType::kInt64, 0);
    if (starts == nullptr || columns == nullptr || values == nullptr || width == nullptr) {
      return std::nullopt;
    }
    return SparseMatrix{*starts, *columns, *values, width->values<int64_t>()[0]};
  }

  void AddTo(Arrays& arrays, const std::string& name) const {
    arrays[name + ".starts"] = starts;
    arrays[name + ".columns"] = columns;
    arrays[name + ".values"] = values;
    arrays[name + ".width"] = Array::Of<int64_t>({width}, {});
  }

  Array starts;
  Array columns;
  Array values;
  int64_t width = 0;
};

// A row for each node.
inline constexpr const char* kNodeFeatures = "features";
// D^-1/2 A D^-1/2, where A links both ways and each node to itself, and D counts A's rows.
inline constexpr const char* kPropagation = "propagation";

}  // namespace verbatim

#endif  // VERBATIM_DATA_GRAPH_H_

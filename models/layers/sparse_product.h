#ifndef VERBATIM_MODELS_LAYERS_SPARSE_PRODUCT_H_
#define VERBATIM_MODELS_LAYERS_SPARSE_PRODUCT_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/embedding_bag.h>

#include <tuple>

namespace verbatim {

// Row i of a sparse matrix holds the entries from starts[i] up to starts[i + 1].
struct SparseRows {
  at::Tensor Times(const at::Tensor& dense) const {
    return std::get<0>(at::embedding_bag(dense, columns, starts, /*scale_grad_by_freq=*/false,
                                         /*mode=*/0, /*sparse=*/false, values.to(dense.options()),
                                         /*include_last_offset=*/true));
  }

  at::Tensor starts;
  at::Tensor columns;
  at::Tensor values;
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_SPARSE_PRODUCT_H_

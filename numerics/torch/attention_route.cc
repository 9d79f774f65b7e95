#include "numerics/torch/attention_route.h"

#include <ATen/ops/scaled_dot_product_attention_native.h>
#include <torch/library.h>
#include <optional>

#include "numerics/corrections.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {

at::Tensor AttentionByShapes(const at::Tensor& query, const at::Tensor& key,
                             const at::Tensor& value, const std::optional<at::Tensor>& mask,
                             double dropout, bool causal, std::optional<double> scale,
                             bool grouped) {
  const auto laid_out = [](const at::Tensor& x) {
    const bool copy =
        PortableScope::Active() && CurrentRevision() >= 2 && x.dim() > 0 && x.stride(-1) != 1;
    return copy ? x.clone(at::MemoryFormat::Contiguous) : x;
  };
  return at::native::scaled_dot_product_attention(laid_out(query), laid_out(key), laid_out(value),
                                                  mask, dropout, causal, scale, grouped);
}

TORCH_LIBRARY_IMPL(aten, AutogradCPU, library) {
  library.impl("scaled_dot_product_attention", TORCH_FN(AttentionByShapes));
}

}  // namespace verbatim::numerics

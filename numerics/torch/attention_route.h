// LibTorch takes the fused route through attention only if the features are contiguous, and the
// other route has other bits. From numerics revision 2 on, the shapes alone choose. With
// dropout it never takes the fused route, but a PortableScope may.
#ifndef VERBATIM_NUMERICS_TORCH_ATTENTION_ROUTE_H_
#define VERBATIM_NUMERICS_TORCH_ATTENTION_ROUTE_H_

#include <ATen/core/Tensor.h>
#include <optional>

namespace verbatim::numerics {

// As at::scaled_dot_product_attention, whose place it takes.
at::Tensor AttentionByShapes(const at::Tensor& query, const at::Tensor& key,
                             const at::Tensor& value, const std::optional<at::Tensor>& mask,
                             double dropout, bool causal, std::optional<double> scale,
                             bool grouped);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_ATTENTION_ROUTE_H_

// What stands in for at::linear above autograd, on the host and on the GPU.
#ifndef VERBATIM_NUMERICS_TORCH_FUSED_LINEAR_H_
#define VERBATIM_NUMERICS_TORCH_FUSED_LINEAR_H_

#include <ATen/core/Tensor.h>

#include <optional>

namespace verbatim::numerics {

at::Tensor FusedLinear(const at::Tensor& x, const at::Tensor& weight,
                       const std::optional<at::Tensor>& given_bias);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_FUSED_LINEAR_H_

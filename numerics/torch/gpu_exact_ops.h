// The common ops of exact_ops.cc, for which the host has LibTorch's kernels, on the GPU.
#ifndef VERBATIM_NUMERICS_TORCH_GPU_EXACT_OPS_H_
#define VERBATIM_NUMERICS_TORCH_GPU_EXACT_OPS_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace verbatim::numerics {

// False, and nothing has changed, if the GPU has no kernel for this op or for these arguments.
bool RunExactlyOnGpu(const c10::OperatorHandle& op, torch::jit::Stack& stack);

// As `to.copy_(from)`. Both are on the GPU.
void CopyOnGpu(const at::Tensor& to, const at::Tensor& from);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_GPU_EXACT_OPS_H_

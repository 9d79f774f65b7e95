#ifndef VERBATIM_NUMERICS_TORCH_BACKWARD_H_
#define VERBATIM_NUMERICS_TORCH_BACKWARD_H_

#include <ATen/core/Tensor.h>

namespace verbatim::numerics {

// As `loss.backward()`, with the same bits. LibTorch's engine is built for several devices and
// threads, and in a small model its bookkeeping costs more than the arithmetic. Inside a portable
// scope this walks the graph itself, in the engine's order, unless the graph has hooks.
void Backward(const at::Tensor& loss);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_BACKWARD_H_

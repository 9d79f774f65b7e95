// The gradient of binary_cross_entropy_with_logits. LibTorch changed its formula after 2.14, and
// the bits of a cited run must not depend on which LibTorch a program was built against.
#ifndef VERBATIM_NUMERICS_TORCH_LOGITS_GRADIENT_H_
#define VERBATIM_NUMERICS_TORCH_LOGITS_GRADIENT_H_

#include <c10/core/DispatchKey.h>

namespace torch {
class Library;
}  // namespace torch

namespace verbatim::numerics {

// `library` registers kernels for `key`, the autograd key of a device.
void RegisterLogitsGradient(torch::Library& library, c10::DispatchKey key);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_LOGITS_GRADIENT_H_

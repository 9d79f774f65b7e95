// For ops that put a node of their own into LibTorch's backward pass.
#ifndef VERBATIM_NUMERICS_TORCH_BACKWARD_NODE_H_
#define VERBATIM_NUMERICS_TORCH_BACKWARD_NODE_H_

#include <ATen/TensorSubclassLikeUtils.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <memory>
#include <type_traits>

namespace verbatim::numerics {

// Forward-mode gradients and torch.func need LibTorch's own nodes.
inline bool SuitsOwnNode(const at::Tensor& t) {
  return !torch::autograd::isFwGradDefined(t) && !at::isTensorSubclassLike(t);
}

// Older versions of LibTorch hold their nodes by another kind of pointer.
template <typename Backward>
auto MakeNode(const auto&... arguments) {
  if constexpr (std::is_base_of_v<c10::intrusive_ptr_target, Backward>) {
    return c10::make_intrusive<Backward>(arguments...);
  } else {
    return std::make_shared<Backward>(arguments...);
  }
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_BACKWARD_NODE_H_

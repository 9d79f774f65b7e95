// A tensor's kernels, and moving it into the layout that they want, on all threads, and back.
#ifndef VERBATIM_NUMERICS_TORCH_LAYOUT_H_
#define VERBATIM_NUMERICS_TORCH_LAYOUT_H_

#include <ATen/core/Tensor.h>

#include "numerics/kernels.h"

namespace verbatim::numerics {

// Whether it is float32, and its memory holds its values as they are.
inline bool IsPlain(const at::Tensor& t) {
  return t.scalar_type() == at::kFloat && t.layout() == at::kStrided && !t.is_neg() &&
         !t._is_zerotensor();
}

// Those of its device.
Kernels& KernelsFor(const at::Tensor& tensor);

// Unfilled float32 tensors on the device of the given one, made without the dispatcher. The second
// has the strides of `dense`.
at::Tensor EmptyFloats(at::IntArrayRef shape, const at::Tensor& beside);
at::Tensor EmptyLike(const at::Tensor& dense);

// As `to.copy_(from)`.
void CopyInto(const at::Tensor& to, const at::Tensor& from);
at::Tensor Contiguous(const at::Tensor& tensor);

// [batch, channel, ...] as a contiguous [batch, ..., channel]. Channels-last memory is not copied.
at::Tensor ChannelsLast(const at::Tensor& images);
// The way back. As in stock LibTorch, a result's memory is channels-last if the input's was.
at::Tensor ChannelsFirst(const at::Tensor& pixels, const at::Tensor& input);

// Applies a formula to every element, in the order of the last tensor's memory. `a` is broadcast to
// b's shape.
at::Tensor MapElements(Formula formula, const at::Tensor& x, double p = 0, double q = 0);
at::Tensor MapElements(Formula formula, const at::Tensor& a, const at::Tensor& b, double p = 0,
                       double q = 0);

// Whether two tensors of one shape hold their elements in the same order, without gaps.
bool SameLayout(const at::Tensor& a, const at::Tensor& b);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_LAYOUT_H_

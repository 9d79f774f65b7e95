// Moving a tensor into the layout that a kernel wants, on all threads, and back.
#ifndef VERBATIM_NUMERICS_TORCH_LAYOUT_H_
#define VERBATIM_NUMERICS_TORCH_LAYOUT_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace verbatim::numerics {

// Whether it is float32 and not sparse.
inline bool IsPlain(const at::Tensor& t) {
  return t.scalar_type() == at::kFloat && t.layout() == at::kStrided;
}

// Unfilled float32 tensors, made without the dispatcher. The second has the strides of `dense`.
at::Tensor EmptyFloats(at::IntArrayRef shape);
at::Tensor EmptyLike(const at::Tensor& dense);

// As `to.copy_(from)`.
void CopyInto(const at::Tensor& to, const at::Tensor& from);
at::Tensor Contiguous(const at::Tensor& tensor);

// [batch, channel, ...] as a contiguous [batch, ..., channel]. Channels-last memory is not copied.
at::Tensor ChannelsLast(const at::Tensor& images);
// The way back. As in stock LibTorch, a result's memory is channels-last if the input's was.
at::Tensor ChannelsFirst(const at::Tensor& pixels, const at::Tensor& input);

// Applies a function of `count` floats to every element, in the order of x's memory. `other` is
// broadcast to x's shape.
at::Tensor MapElements(const at::Tensor& x,
                       absl::FunctionRef<void(int64_t count, const float* x, float* out)> map);
at::Tensor MapElements(
    const at::Tensor& other, const at::Tensor& x,
    absl::FunctionRef<void(int64_t count, const float* other, const float* x, float* out)> map);

// Whether two tensors of one shape hold their elements in the same order, without gaps.
bool SameLayout(const at::Tensor& a, const at::Tensor& b);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_LAYOUT_H_

#include "numerics/torch/layout.h"

#include <ATen/EmptyTensor.h>

#include <utility>
#include <vector>

#include "numerics/parallel.h"
#include "numerics/strided_copy.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

at::Tensor Dense(const at::Tensor& x) {
  return x.is_non_overlapping_and_dense() ? x : Contiguous(x);
}

bool RepeatsElements(const at::Tensor& tensor) {
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.size(dim) > 1 && tensor.stride(dim) == 0) return true;
  }
  return false;
}

}  // namespace

at::Tensor EmptyFloats(at::IntArrayRef shape) { return at::detail::empty_cpu(shape, at::kFloat); }

at::Tensor EmptyLike(const at::Tensor& dense) {
  return at::detail::empty_strided_cpu(dense.sizes(), dense.strides(), at::kFloat);
}

void CopyInto(const at::Tensor& to, const at::Tensor& from) {
  if (!IsPlain(to) || !IsPlain(from) || to.numel() == 0 || to.is_alias_of(from) ||
      RepeatsElements(to)) {
    to.copy_(from);
    return;
  }
  const at::Tensor source = from.sizes() == to.sizes() ? from : from.expand(to.sizes());
  std::vector<CopyAxis> axes(to.dim());
  for (int64_t dim = 0; dim < to.dim(); ++dim) {
    axes[dim] = {to.size(dim), source.stride(dim), to.stride(dim)};
  }
  CopyStrided(std::move(axes), Data(source), Data(to));
}

at::Tensor Contiguous(const at::Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor;
  at::Tensor copy = at::detail::empty_cpu(tensor.sizes(), tensor.scalar_type());
  CopyInto(copy, tensor);
  return copy;
}

at::Tensor ChannelsLast(const at::Tensor& images) { return Contiguous(images.movedim(1, -1)); }

at::Tensor ChannelsFirst(const at::Tensor& pixels, const at::Tensor& input) {
  const at::Tensor images = pixels.movedim(-1, 1);
  return input.stride(1) == 1 ? images : Contiguous(images);
}

bool SameLayout(const at::Tensor& a, const at::Tensor& b) {
  for (int64_t dim = 0; dim < a.dim(); ++dim) {
    if (a.size(dim) > 1 && a.stride(dim) != b.stride(dim)) return false;
  }
  return a.is_non_overlapping_and_dense();
}

at::Tensor MapElements(const at::Tensor& x,
                       absl::FunctionRef<void(int64_t, const float*, float*)> map) {
  return MapElements(x, x, [&](int64_t count, const float* /*same*/, const float* in, float* out) {
    map(count, in, out);
  });
}

at::Tensor MapElements(const at::Tensor& other, const at::Tensor& x,
                       absl::FunctionRef<void(int64_t, const float*, const float*, float*)> map) {
  const at::Tensor second = Dense(x);
  at::Tensor first = other.is_same(x) ? second : other;
  at::Tensor out = EmptyLike(second);
  if (first.sizes() != second.sizes() || !SameLayout(first, second)) {
    first = EmptyLike(second);
    CopyInto(first, other);
  }
  const float* a = Data(first);
  const float* b = Data(second);
  float* results = Data(out);
  ParallelRanges(out.numel(), 2, [&](int64_t begin, int64_t end) {
    map(end - begin, a + begin, b + begin, results + begin);
  });
  return out;
}

}  // namespace verbatim::numerics

#include "numerics/torch/layout.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/as_strided_native.h>

#include <utility>
#include <vector>

#include "numerics/cuda/gpu_kernels.h"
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

at::Tensor Empty(at::IntArrayRef shape, at::ScalarType type, const at::Tensor& beside) {
  return at::detail::empty_generic(shape, c10::GetAllocator(beside.device().type()),
                                   c10::DispatchKeySet(beside.options().computeDispatchKey()), type,
                                   std::nullopt);
}

// As `movedim`, which would pass through the dispatcher three times.
at::Tensor MovedAxis(const at::Tensor& t, int64_t from, int64_t to) {
  const auto moved = [&](at::IntArrayRef values) {
    at::DimVector result(values);
    result.erase(result.begin() + from);
    result.insert(result.begin() + to, values[from]);
    return result;
  };
  return at::native::as_strided_tensorimpl(t, moved(t.sizes()), moved(t.strides()));
}

}  // namespace

Kernels& KernelsFor(const at::Tensor& tensor) {
  return tensor.is_cpu() ? HostKernels() : cuda::GpuKernels();
}

at::Tensor EmptyFloats(at::IntArrayRef shape, const at::Tensor& beside) {
  return beside.is_cpu() ? at::Tensor(at::detail::empty_cpu(shape, at::kFloat))
                         : Empty(shape, at::kFloat, beside);
}

at::Tensor EmptyLike(const at::Tensor& dense) {
  if (dense.is_cpu())
    return at::detail::empty_strided_cpu(dense.sizes(), dense.strides(), at::kFloat);
  at::Tensor out = Empty(dense.sizes(), at::kFloat, dense);
  out.unsafeGetTensorImpl()->set_sizes_and_strides(dense.sizes(), dense.strides());
  return out;
}

void CopyInto(const at::Tensor& to, const at::Tensor& from) {
  if (!IsPlain(to) || !IsPlain(from) || to.numel() == 0 || to.is_alias_of(from) ||
      RepeatsElements(to) || to.is_cpu() != from.is_cpu()) {
    to.copy_(from);
    return;
  }
  const at::Tensor source = from.sizes() == to.sizes() ? from : from.expand(to.sizes());
  std::vector<CopyAxis> axes(to.dim());
  for (int64_t dim = 0; dim < to.dim(); ++dim) {
    axes[dim] = {to.size(dim), source.stride(dim), to.stride(dim)};
  }
  KernelsFor(to).CopyStrided(std::move(axes), Data(source), Data(to));
}

at::Tensor Contiguous(const at::Tensor& tensor) {
  if (tensor.is_contiguous()) return tensor;
  at::Tensor copy = Empty(tensor.sizes(), tensor.scalar_type(), tensor);
  CopyInto(copy, tensor);
  return copy;
}

at::Tensor ChannelsLast(const at::Tensor& images) {
  return Contiguous(MovedAxis(images, 1, images.dim() - 1));
}

at::Tensor ChannelsFirst(const at::Tensor& pixels, const at::Tensor& input) {
  const at::Tensor images = MovedAxis(pixels, pixels.dim() - 1, 1);
  return input.stride(1) == 1 ? images : Contiguous(images);
}

bool SameLayout(const at::Tensor& a, const at::Tensor& b) {
  for (int64_t dim = 0; dim < a.dim(); ++dim) {
    if (a.size(dim) > 1 && a.stride(dim) != b.stride(dim)) return false;
  }
  return a.is_non_overlapping_and_dense();
}

at::Tensor MapElements(Formula formula, const at::Tensor& x, double p, double q) {
  return MapElements(formula, x, x, p, q);
}

at::Tensor MapElements(Formula formula, const at::Tensor& a, const at::Tensor& b, double p,
                       double q) {
  const at::Tensor second = Dense(b);
  at::Tensor first = a.is_same(b) ? second : a;
  at::Tensor out = EmptyLike(second);
  if (first.sizes() != second.sizes() || !SameLayout(first, second) ||
      first.is_cpu() != second.is_cpu()) {
    first = EmptyLike(second);
    CopyInto(first, a);
  }
  KernelsFor(out).Map({formula, out.numel(), Data(out), Data(first), Data(second), nullptr, p, q});
  return out;
}

}  // namespace verbatim::numerics

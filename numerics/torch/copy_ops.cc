// Copies. Stock LibTorch gives the same values, but on one thread.
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/real.h>
#include <c10/core/WrapDimMinimal.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// Processors disagree on the integer for a float that is out of range. Here NaN and all beyond 64
// bits become -2^63, and a narrower type keeps the low bits.
at::Tensor Truncated(const at::Tensor& x) {
  const at::Tensor wide = (x.is_complex() ? at::real(x) : x).to(at::kDouble);
  return wide.masked_fill(wide.abs().lt(0x1p63).logical_not(), -0x1p63).to(at::kLong);
}

at::Tensor Copy(const at::Tensor& to, const at::Tensor& from) {
  const bool truncates = !c10::isIntegralType(from.scalar_type(), /*includeBool=*/true) &&
                         c10::isIntegralType(to.scalar_type(), /*includeBool=*/false);
  CopyInto(to, truncates ? Truncated(from) : from);
  return to;
}

OrStock Clone(const at::Tensor& from, std::optional<int64_t> format) {
  if (!IsPlain(from)) return std::nullopt;
  at::Tensor to = at::empty_like(
      from, {}, format ? static_cast<at::MemoryFormat>(*format) : at::MemoryFormat::Preserve);
  CopyInto(to, from);
  return to;
}

// cat, or stack if each part is one slice of a new dimension.
template <bool kStacks>
OrStock Join(std::vector<at::Tensor> parts, int64_t along) {
  if (parts.empty() || !std::ranges::all_of(parts, IsPlain)) return std::nullopt;
  if (kStacks) {
    for (at::Tensor& part : parts) part = part.unsqueeze(along);
  }
  std::vector<int64_t> shape = parts[0].sizes().vec();
  const auto differs = [&](const at::Tensor& part) { return part.dim() != std::ssize(shape); };
  if (shape.empty() || std::ranges::any_of(parts, differs)) return std::nullopt;
  const int64_t dim = c10::maybe_wrap_dim(along, std::ssize(shape));
  int64_t total = 0;
  bool channels_last = !kStacks;
  for (const at::Tensor& part : parts) {
    shape[dim] = part.size(dim);
    if (part.sizes() != shape || (kStacks && shape[dim] != 1))
      return std::nullopt;  // The stock kernel explains.
    total += shape[dim];
    channels_last &= part.suggest_memory_format() == at::MemoryFormat::ChannelsLast;
  }
  shape[dim] = total;
  at::Tensor out =
      at::empty(shape, parts[0].options(),
                channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  int64_t first = 0;
  for (const at::Tensor& part : parts) {
    CopyInto(out.narrow(dim, first, part.size(dim)), part);
    first += part.size(dim);
  }
  return out;
}

const bool kCopyOps = RegisterOpsForAnyDevice({
    {"cat", Typed<Join<false>>},
    {"clone", Typed<Clone>},
    {"copy_", Typed<Copy>},
    {"stack", Typed<Join<true>>},
});

}  // namespace
}  // namespace verbatim::numerics

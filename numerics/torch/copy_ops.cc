// Copies. Stock LibTorch gives the same values, but on one thread.
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/WrapDimMinimal.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

// Processors disagree on the integer for a float that is out of range.
void CheckConversion(const OpCall& call, at::ScalarType from, at::ScalarType to) {
  if (c10::isFloatingType(from) && c10::isIntegralType(to, /*includeBool=*/false)) {
    call.Refuse("from floats to integers");
  }
}

void Copy(OpCall& call) {
  const at::Tensor to = call.Tensor(0);
  CheckConversion(call, call.Tensor(1).scalar_type(), to.scalar_type());
  CopyInto(to, call.Tensor(1));
  call.Return({to});
}

void ToCopy(OpCall& call) {
  const at::ScalarType from = call.Tensor(0).scalar_type();
  CheckConversion(call, from, call.Has(1) ? static_cast<at::ScalarType>(call.Int(1)) : from);
  call.RunStock();
}

void Clone(OpCall& call) {
  const at::Tensor& from = call.Tensor(0);
  if (!IsPlain(from)) return call.RunStock();
  const auto format =
      call.Has(1) ? static_cast<at::MemoryFormat>(call.Int(1)) : at::MemoryFormat::Preserve;
  const at::Tensor to = at::empty_like(from, {}, format);
  CopyInto(to, from);
  call.Return({to});
}

// cat, or stack if each part is one slice of a new dimension.
template <bool kStacks>
void Join(OpCall& call) {
  std::vector<at::Tensor> parts = call.Tensors(0);
  if (parts.empty() || !std::ranges::all_of(parts, IsPlain)) return call.RunStock();
  if (kStacks) {
    for (at::Tensor& part : parts) part = part.unsqueeze(call.Int(1));
  }
  std::vector<int64_t> shape = parts[0].sizes().vec();
  const auto differs = [&](const at::Tensor& part) { return part.dim() != std::ssize(shape); };
  if (shape.empty() || std::ranges::any_of(parts, differs)) return call.RunStock();
  const int64_t dim = c10::maybe_wrap_dim(call.Int(1), std::ssize(shape));
  int64_t total = 0;
  bool channels_last = !kStacks;
  for (const at::Tensor& part : parts) {
    shape[dim] = part.size(dim);
    if (part.sizes() != shape || (kStacks && shape[dim] != 1))
      return call.RunStock();  // Which explains.
    total += shape[dim];
    channels_last &= part.suggest_memory_format() == at::MemoryFormat::ChannelsLast;
  }
  shape[dim] = total;
  const at::Tensor out =
      at::empty(shape, parts[0].options(),
                channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  int64_t first = 0;
  for (const at::Tensor& part : parts) {
    CopyInto(out.narrow(dim, first, part.size(dim)), part);
    first += part.size(dim);
  }
  call.Return({out});
}

const bool kRegistered = RegisterOpsForAnyDevice({
    {"_to_copy", ToCopy},
    {"cat", Join<false>},
    {"clone", Clone},
    {"copy_", Copy},
    {"stack", Join<true>},
});

}  // namespace
}  // namespace verbatim::numerics

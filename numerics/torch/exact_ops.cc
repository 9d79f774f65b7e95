// The reviewed list: ops whose stock kernels move values or round each result once, as IEEE 754
// prescribes, and so agree on every processor.
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "numerics/isa/routines.h"
#include "numerics/parallel.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

void Stock(OpCall& call) { call.RunStock(); }

void Arithmetic(OpCall& call) {
  for (const at::ScalarType type : call.TensorTypes()) {
    if (type != at::kFloat && type != at::kDouble && !c10::isIntegralType(type, true)) {
      call.Refuse(absl::StrCat("on ", c10::toString(type)));
    }
  }
  call.RunStock();
}

// Processors disagree on the integer for a float that is out of range.
void Convert(OpCall& call, at::ScalarType from, at::ScalarType to) {
  if (c10::isFloatingType(from) && c10::isIntegralType(to, /*includeBool=*/false)) {
    call.Refuse("from floats to integers");
  }
  call.RunStock();
}

void Copy(OpCall& call) {
  Convert(call, call.Tensor(1).scalar_type(), call.Tensor(0).scalar_type());
}

void ToCopy(OpCall& call) {
  const at::ScalarType from = call.Tensor(0).scalar_type();
  Convert(call, from, call.Has(1) ? static_cast<at::ScalarType>(call.Int(1)) : from);
}

// A range of floats is built with vectors of the processor's width.
template <int kBounds>
void Range(OpCall& call) {
  for (int i = 0; i < kBounds; ++i) {
    if (!call.IsInt(i)) call.Refuse("with bounds that are not integers");
  }
  if (call.Has(kBounds) && static_cast<at::ScalarType>(call.Int(kBounds)) != at::kLong) {
    call.Refuse("of a type other than int64");
  }
  call.RunStock();
}

// Some processors fuse the product with alpha into the sum.
void RefuseAlpha(const OpCall& call) {
  if (call.Number(2) != 1) call.Refuse("with alpha other than 1");
}

void WithoutAlpha(OpCall& call) {
  RefuseAlpha(call);
  Arithmetic(call);
}

// Plain arrays go to the thread pool, for speed alone.
template <auto kRoutine, bool kInPlace>
void Elementwise(OpCall& call) {
  const at::Tensor& a = call.Tensor(0);
  const at::Tensor& b = call.Tensor(1);
  const auto plain = [](const at::Tensor& t) {
    return t.scalar_type() == at::kFloat && t.is_contiguous();
  };
  if (!plain(a) || !plain(b) || a.sizes() != b.sizes() || (kInPlace && a.is_alias_of(b))) {
    Arithmetic(call);
    return;
  }
  const at::Tensor out = kInPlace ? a : a.new_empty(a.sizes());
  ParallelRanges(a.numel(), 1, [&](int64_t begin, int64_t end) {
    (ActiveRoutines().*kRoutine)(end - begin, Data(a) + begin, Data(b) + begin, Data(out) + begin);
  });
  call.Return({out});
}

template <bool kInPlace>
void Add(OpCall& call) {
  RefuseAlpha(call);
  Elementwise<&Routines::add, kInPlace>(call);
}

bool RegisterAll(std::initializer_list<const char*> names, void (*kernel)(OpCall&)) {
  for (const char* name : names) RegisterPortableOps({{name, kernel}});
  return true;
}

const bool kViews =
    RegisterAll({"_reshape_alias", "_unsafe_view", "alias",        "as_strided",
                 "detach",         "detach_",      "expand",       "permute",
                 "select.int",     "slice.Tensor", "split.Tensor", "split_with_sizes",
                 "squeeze",        "squeeze.dim",  "squeeze.dims", "t",
                 "transpose.int",  "unbind.int",   "unsqueeze",    "view"},
                Stock);

const bool kFills =
    RegisterAll({"empty.memory_format", "empty_like", "empty_strided", "fill_.Scalar", "full",
                 "full_like", "new_empty", "new_empty_strided", "new_full", "new_ones", "new_zeros",
                 "ones", "ones_like", "scalar_tensor", "zero_", "zeros", "zeros_like"},
                Stock);

const bool kMoves = RegisterAll({"_local_scalar_dense", "cat", "clone", "embedding", "index_select",
                                 "masked_fill.Scalar", "masked_fill_.Scalar", "select_backward",
                                 "slice_backward", "stack", "tril", "triu", "where.self"},
                                Stock);

// argmax takes the first of equal values.
const bool kComparisons = RegisterAll(
    {"argmax", "eq.Scalar", "eq.Tensor", "ge.Scalar", "ge.Tensor", "gt.Scalar", "gt.Tensor",
     "le.Scalar", "le.Tensor", "logical_not", "lt.Scalar", "lt.Tensor", "ne.Scalar", "ne.Tensor"},
    Stock);

const bool kProducts = RegisterAll(
    {"div.Scalar", "div.Tensor", "div_.Scalar", "div_.Tensor", "mul.Scalar", "mul_.Scalar", "neg"},
    Arithmetic);

const bool kSums = RegisterAll(
    {"add.Scalar", "add_.Scalar", "sub.Scalar", "sub.Tensor", "sub_.Scalar", "sub_.Tensor"},
    WithoutAlpha);

const bool kOthers = RegisterPortableOps({
    {"_to_copy", ToCopy},
    {"add.Tensor", Add<false>},
    {"add_.Tensor", Add<true>},
    {"arange", Range<1>},
    {"arange.start", Range<2>},
    {"arange.start_step", Range<3>},
    {"copy_", Copy},
    {"mul.Tensor", Elementwise<&Routines::times, false>},
    {"mul_.Tensor", Elementwise<&Routines::times, true>},
});

}  // namespace
}  // namespace verbatim::numerics

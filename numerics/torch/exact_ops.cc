// The reviewed list: ops whose stock kernels move values or round each result once, as IEEE 754
// prescribes, and so agree on every processor.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "numerics/torch/layout.h"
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

void OnIntegers(OpCall& call) {
  for (const at::ScalarType type : call.TensorTypes()) {
    if (!c10::isIntegralType(type, true)) call.Refuse(absl::StrCat("on ", c10::toString(type)));
  }
  call.RunStock();
}

// Processors disagree on whether 0 or -0 is the larger. Adding 0 makes it 0 on all.
void Extreme(OpCall& call) {
  Arithmetic(call);
  if (call.Result().is_floating_point()) call.Result().add_(0);
}

// A range of floats is built with vectors of the processor's width, so only whole numbers agree.
template <int kBounds>
void Range(OpCall& call) {
  for (int i = 0; i < kBounds; ++i) {
    if (!call.IsInt(i)) call.Refuse("with bounds that are not integers");
    const bool whole =
        !call.Has(kBounds) || static_cast<at::ScalarType>(call.Int(kBounds)) == at::kLong;
    if (!whole && std::abs(call.Int(i)) > 1 << 23) call.Refuse("of floats beyond 2^23");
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

// Arrays of one shape go to our own kernels, for speed alone.
template <Formula kFormula, bool kInPlace>
void Elementwise(OpCall& call) {
  const at::Tensor& a = call.Tensor(0);
  const at::Tensor& b = call.Tensor(1);
  if (!IsPlain(a) || !IsPlain(b) || a.sizes() != b.sizes() || !SameLayout(a, b) ||
      (kInPlace && a.is_alias_of(b))) {
    Arithmetic(call);
    return;
  }
  const at::Tensor out = kInPlace ? a : EmptyLike(a);
  KernelsFor(a).Map({kFormula, a.numel(), Data(out), Data(a), Data(b)});
  call.Return({out});
}

template <Formula kFormula, bool kInPlace>
void ElementwiseSum(OpCall& call) {
  RefuseAlpha(call);
  Elementwise<kFormula, kInPlace>(call);
}

// The gradient of a sum is one number, spread over the shape of its terms.
void Times(OpCall& call) {
  const at::Tensor& a = call.Tensor(0);
  const at::Tensor& b = call.Tensor(1);
  if (!IsPlain(a) || !IsPlain(b) || a.sizes() != b.sizes() || a.numel() == 0 ||
      std::ranges::count(a.strides(), 0) != a.dim()) {
    Elementwise<Formula::kTimes, false>(call);
    return;
  }
  // Reading the number would make the host wait for a GPU.
  call.Return({a.is_cpu() ? MapElements(Formula::kScale, b, *Data(a))
                          : MapElements(Formula::kTimes, a, b)});
}

// Likewise an array and a number.
template <Formula kFormula, bool kInPlace>
void WithNumber(OpCall& call) {
  const at::Tensor& x = call.Tensor(0);
  if (!IsPlain(x) || !x.is_contiguous()) {
    Arithmetic(call);
    return;
  }
  const at::Tensor out = kInPlace ? x : EmptyLike(x);
  KernelsFor(x).Map({.formula = kFormula,
                     .n = x.numel(),
                     .out = Data(out),
                     .a = Data(x),
                     .p = static_cast<float>(call.Number(1))});
  call.Return({out});
}

const bool kViews = RegisterOpsForAnyDevice({"_reshape_alias",
                                             "_unsafe_view",
                                             "alias",
                                             "as_strided",
                                             "detach",
                                             "diagonal",
                                             "expand",
                                             "lift_fresh",
                                             "permute",
                                             "select.int",
                                             "slice.Tensor",
                                             "split.Tensor",
                                             "split_with_sizes",
                                             "squeeze",
                                             "squeeze.dim",
                                             "squeeze.dims",
                                             "t",
                                             "transpose.int",
                                             "unbind.int",
                                             "unsafe_split.Tensor",
                                             "unsqueeze",
                                             "view"},
                                            Stock);

// What a sparse table's gradient passes through.
const bool kSparse =
    RegisterOpsForAnyDevice({"_indices", "_nnz", "_sparse_coo_tensor_with_dims_and_tensors",
                             "_values", "dense_dim", "is_coalesced", "sparse_dim"},
                            Stock);

const bool kFills = RegisterOpsForAnyDevice(
    {"empty.memory_format", "empty_like",    "empty_strided", "eye",       "eye.m",
     "fill_.Scalar",        "fill_.Tensor",  "full",          "full_like", "new_empty",
     "new_empty_strided",   "new_full",      "new_ones",      "new_zeros", "ones",
     "ones_like",           "scalar_tensor", "zero_",         "zeros",     "zeros_like"},
    Stock);

const bool kMoves = RegisterOpsForAnyDevice({"_local_scalar_dense",
                                             "channel_shuffle",
                                             "constant_pad_nd",
                                             "diagonal_backward",
                                             "flip",
                                             "gather",
                                             "index.Tensor",
                                             "masked_fill.Scalar",
                                             "masked_fill.Tensor",
                                             "masked_scatter",
                                             "masked_select",
                                             "nonzero",
                                             "pixel_shuffle",
                                             "pixel_unshuffle",
                                             "reflection_pad1d",
                                             "reflection_pad2d",
                                             "repeat",
                                             "repeat_interleave.Tensor",
                                             "replication_pad1d",
                                             "replication_pad2d",
                                             "roll",
                                             "scatter.src",
                                             "scatter.value",
                                             "select_backward",
                                             "slice_backward",
                                             "tril",
                                             "triu",
                                             "upsample_nearest2d",
                                             "where.self"},
                                            Stock);

// Those that give an index take the first of equal values.
const bool kComparisons = RegisterOpsForAnyDevice(
    {"all",       "all.dim",   "any",       "any.dim",   "argmax",      "argmin",      "eq.Scalar",
     "eq.Tensor", "equal",     "ge.Scalar", "ge.Tensor", "gt.Scalar",   "gt.Tensor",   "isinf",
     "isnan",     "isneginf",  "le.Scalar", "le.Tensor", "logical_and", "logical_not", "logical_or",
     "lt.Scalar", "lt.Tensor", "max.dim",   "min.dim",   "ne.Scalar",   "ne.Tensor"},
    Stock);

const bool kExtremes = RegisterOpsForAnyDevice(
    {"amax", "amin", "clamp", "clamp_max", "clamp_min", "clamp_min.Tensor", "clamp_max.Tensor",
     "clamp.Tensor", "max", "maximum", "min", "minimum"},
    Extreme);

const bool kIntegers = RegisterOpsForAnyDevice(
    {"bincount", "bitwise_and.Tensor", "bitwise_not", "bitwise_or.Tensor", "bitwise_xor.Tensor",
     "floor_divide", "floor_divide.Scalar", "remainder.Scalar", "aminmax", "remainder.Tensor"},
    OnIntegers);

// cumsum adds one by one, in double.
const bool kRoundedOnce = RegisterOpsForAnyDevice(
    {"abs", "ceil", "cumsum", "div.Tensor", "floor", "neg", "reciprocal", "round", "sgn", "sign"},
    Arithmetic);

const bool kSums = RegisterOpsForAnyDevice(
    {"add.Scalar", "rsub.Scalar", "rsub.Tensor", "sub.Scalar"}, WithoutAlpha);

const bool kOthers = RegisterOpsForAnyDevice({
    {"add.Tensor", ElementwiseSum<Formula::kAdd, false>},
    {"add_.Tensor", ElementwiseSum<Formula::kAdd, true>},
    {"arange", Range<1>},
    {"arange.start", Range<2>},
    {"arange.start_step", Range<3>},
    {"div.Scalar", WithNumber<Formula::kDivide, false>},
    {"div_.Scalar", WithNumber<Formula::kDivide, true>},
    {"mul.Scalar", WithNumber<Formula::kScale, false>},
    {"mul.Tensor", Times},
    {"mul_.Tensor", Elementwise<Formula::kTimes, true>},
    {"sub.Tensor", ElementwiseSum<Formula::kSubtract, false>},
    {"sub_.Tensor", ElementwiseSum<Formula::kSubtract, true>},
});

}  // namespace
}  // namespace verbatim::numerics

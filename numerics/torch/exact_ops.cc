// The reviewed list: ops whose stock kernels move values or round each result once, as IEEE 754
// prescribes, and so agree on every processor.

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

void Stock(OpCall& call) { call.RunStock(); }

bool RoundsOnce(at::ScalarType type) {
  return type == at::kFloat || type == at::kDouble || c10::isIntegralType(type, true);
}

OrStock StockArithmetic(const at::Tensor& a, const at::Tensor& b) {
  for (const at::ScalarType type : {a.scalar_type(), b.scalar_type()}) {
    if (!RoundsOnce(type)) Refuse(absl::StrCat("on ", c10::toString(type)));
  }
  return std::nullopt;
}

void Arithmetic(OpCall& call) {
  for (const at::ScalarType type : call.TensorTypes()) {
    if (!RoundsOnce(type)) call.Refuse(absl::StrCat("on ", c10::toString(type)));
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
void RefuseAlpha(double alpha) {
  if (alpha != 1) Refuse("with alpha other than 1");
}

OrStock SumWithNumber(const at::Tensor& x, Unused /*number*/, double alpha) {
  RefuseAlpha(alpha);
  return StockArithmetic(x, x);
}

OrStock SubtractFrom(const at::Tensor& a, const at::Tensor& b, double alpha) {
  RefuseAlpha(alpha);
  return StockArithmetic(a, b);
}

// Arrays of one shape go to our own kernels, for speed alone.
template <Formula kFormula, bool kInPlace>
OrStock Elementwise(const at::Tensor& a, const at::Tensor& b) {
  if (!IsPlain(a) || !IsPlain(b) || a.sizes() != b.sizes() || !SameLayout(a, b) ||
      (kInPlace && a.is_alias_of(b)))
    return StockArithmetic(a, b);
  const at::Tensor out = kInPlace ? a : EmptyLike(a);
  KernelsFor(a).Map({kFormula, a.numel(), Data(out), Data(a), Data(b)});
  return out;
}

template <Formula kFormula, bool kInPlace>
OrStock ElementwiseSum(const at::Tensor& a, const at::Tensor& b, double alpha) {
  RefuseAlpha(alpha);
  return Elementwise<kFormula, kInPlace>(a, b);
}

// The gradient of a sum is one number, spread over the shape of its terms.
OrStock Times(const at::Tensor& a, const at::Tensor& b) {
  if (!IsPlain(a) || !IsPlain(b) || a.sizes() != b.sizes() || a.numel() == 0 ||
      std::ranges::count(a.strides(), 0) != a.dim())
    return Elementwise<Formula::kTimes, false>(a, b);
  // Reading the number would make the host wait for a GPU.
  return a.is_cpu() ? MapElements(Formula::kScale, b, *Data(a))
                    : MapElements(Formula::kTimes, a, b);
}

// Likewise an array and a number.
template <Formula kFormula, bool kInPlace>
OrStock WithNumber(const at::Tensor& x, double number) {
  if (!IsPlain(x) || !x.is_contiguous()) return StockArithmetic(x, x);
  const at::Tensor out = kInPlace ? x : EmptyLike(x);
  KernelsFor(x).Map({.formula = kFormula,
                     .n = x.numel(),
                     .out = Data(out),
                     .a = Data(x),
                     .p = static_cast<float>(number)});
  return out;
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

const bool kSums =
    RegisterOpsForAnyDevice({"add.Scalar", "rsub.Scalar", "sub.Scalar"}, Typed<SumWithNumber>);

const bool kOthers = RegisterOpsForAnyDevice({
    {"add.Tensor", Typed<ElementwiseSum<Formula::kAdd, false>>},
    {"add_.Tensor", Typed<ElementwiseSum<Formula::kAdd, true>>},
    {"arange", Range<1>},
    {"arange.start", Range<2>},
    {"arange.start_step", Range<3>},
    {"div.Scalar", Typed<WithNumber<Formula::kDivide, false>>},
    {"div_.Scalar", Typed<WithNumber<Formula::kDivide, true>>},
    {"mul.Scalar", Typed<WithNumber<Formula::kScale, false>>},
    {"mul.Tensor", Typed<Times>},
    {"mul_.Tensor", Typed<Elementwise<Formula::kTimes, true>>},
    {"rsub.Tensor", Typed<SubtractFrom>},
    {"sub.Tensor", Typed<ElementwiseSum<Formula::kSubtract, false>>},
    {"sub_.Tensor", Typed<ElementwiseSum<Formula::kSubtract, true>>},
});

}  // namespace
}  // namespace verbatim::numerics

// Sums, products, norms and counts.
#include <cmath>
#include <cstdint>
#include <optional>

#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

Tensor As(In x, Dtype dtype) { return x.to(dtype.value_or(x.scalar_type())); }

// `start` stands before each row, for the sake of empty ones.
Tensor Padded(In rows, int start) { return at::constant_pad_nd(rows, {1, 0}, start); }

// float64 is added one by one.
Tensor SumAs(In given, const Ints& dims, bool keep_dims, Dtype dtype) {
  const Tensor x = As(given, dtype);
  if (x.scalar_type() != at::kDouble) return As(x.sum(dims, keep_dims), dtype);
  return ReduceRows(x, dims, keep_dims,
                    [](In rows) { return Padded(rows, 0).cumsum(1).select(1, -1); });
}

Tensor MeanAs(In x, const Ints& dims, bool keep_dims, Dtype dtype) {
  const Tensor sum = SumAs(x, dims, keep_dims, dtype);
  return sum.numel() == 0 ? sum : sum.div_(x.numel() / sum.numel());
}

Tensor ProductAs(In x, const Ints& dims, bool keep_dims, Dtype dtype) {
  return ReduceRows(As(x, dtype), dims, keep_dims,
                    [&](In rows) { return Padded(rows, 1).cumprod(1, dtype).select(1, -1); });
}

Tensor NormAs(In given, std::optional<double> order, const Ints& dims, bool keep_dims,
              Dtype dtype) {
  const Tensor x = As(given, dtype);
  TORCH_CHECK(x.is_floating_point(), "a norm needs floats");
  const double p = order.value_or(2);
  if (p == 1 || p == 2) return at::linalg_vector_norm(x, p, dims, keep_dims);
  if (p == 0) return (x != 0).to(x.scalar_type()).sum(dims, keep_dims);
  if (std::isinf(p)) return p > 0 ? x.abs().amax(dims, keep_dims) : x.abs().amin(dims, keep_dims);
  return x.abs().to(at::kDouble).pow(p).sum(dims, keep_dims).pow(1 / p).to(x.scalar_type());
}

Tensor Norm(In x, std::optional<double> order, const Ints& dims, bool keep_dims) {
  return NormAs(x, order, dims, keep_dims, {});
}

Tensor Renorm(In x, double order, int64_t dim, double most) {
  const Tensor slices = x.movedim(dim, 0);
  const Tensor norms = Norm(slices.flatten(1), order, {1}, true);
  return (slices.flatten(1) * at::where(norms > most, most / (norms + 1e-7), 1))
      .view(slices.sizes())
      .movedim(0, dim)
      .contiguous();
}

template <bool kRoot>
Results<2> SpreadAndMean(In x, const Ints& dims, const std::optional<at::Scalar>& correction,
                         bool keep_dims) {
  const Tensor variance = at::var(x, dims, correction, keep_dims);
  return {kRoot ? variance.sqrt() : variance, x.mean(dims, keep_dims)};
}

Tensor LogSumExpOfWhole(In x, const Ints& dims, bool keep_dims) {
  if (!IsWhole(x)) Refuse("");
  return Real(x).logsumexp(dims, keep_dims);
}

Results<2> Extremes(In x, std::optional<int64_t> dim, bool keep_dims) {
  const Ints dims = dim ? Ints{*dim} : Ints();
  return {x.amin(dims, keep_dims), x.amax(dims, keep_dims)};
}

Tensor Trace(In x) {
  TORCH_CHECK(x.dim() == 2, "a trace needs a matrix");
  return x.diagonal().sum();
}

Tensor Histc(In x, int64_t bins, double low, double high) {
  if (low == high && x.numel() > 0) {
    low = x.min().item<double>();
    high = x.max().item<double>();
  }
  const double margin = low == high ? 1 : 0;
  low -= margin;
  high += margin;
  TORCH_CHECK(bins > 0 && low < high && std::isfinite(high - low), "there are no ", bins,
              " bins from ", low, " to ", high);
  const Tensor inside = Real(x.masked_select((x >= low).logical_and(x <= high)));
  const Tensor places = ((inside - low) * bins / (high - low)).to(at::kLong).clamp(0, bins - 1);
  return places.bincount({}, bins).to(x.scalar_type());
}

const bool kReductions = RegisterGeneralOps({
    {"aminmax", Typed<Extremes>},
    {"histc", Typed<Histc>},
    {"linalg_vector_norm", Typed<NormAs>},
    Op("linalg__powsum",
       [](In x, double p, const Ints& dims, bool keep_dims, Dtype dtype) {
         return As(x, dtype).abs().pow(p).sum(dims, keep_dims);
       }),
    {"logsumexp", Typed<LogSumExpOfWhole>},
    Op("mean", [](In x, Dtype dtype) { return MeanAs(x, {}, false, dtype); }),
    {"mean.dim", Typed<MeanAs>},
    Op("nansum",
       [](In x, const Ints& dims, bool keep_dims, Dtype dtype) {
         return SumAs(x.masked_fill(x.isnan(), 0), dims, keep_dims, dtype);
       }),
    {"norm.ScalarOpt_dim", Typed<Norm>},
    {"norm.ScalarOpt_dim_dtype", Typed<NormAs>},
    Op("prod", [](In x, Dtype dtype) { return ProductAs(x, {}, false, dtype); }),
    Op("prod.dim_int", [](In x, int64_t dim, bool keep_dims,
                          Dtype dtype) { return ProductAs(x, {dim}, keep_dims, dtype); }),
    {"renorm", Typed<Renorm>},
    {"std_mean.correction", Typed<SpreadAndMean<true>>},
    Op("sum", [](In x, Dtype dtype) { return SumAs(x, {}, false, dtype); }),
    {"sum.dim_IntList", Typed<SumAs>},
    {"trace", Typed<Trace>},
    {"var_mean.correction", Typed<SpreadAndMean<false>>},
});

}  // namespace

}  // namespace verbatim::numerics::general

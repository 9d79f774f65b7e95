// Products of matrices and vectors, and distances.
#include <array>
#include <cstdint>
#include <optional>

#include <algorithm>

#include "numerics/parallel.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

// In float64 each value is a plain sum over k.
OrStock BatchProduct(In a, In b) {
  if (IsWhole(a)) return std::nullopt;
  TORCH_CHECK(a.scalar_type() == b.scalar_type(), "cannot multiply ", a.scalar_type(), " with ",
              b.scalar_type());
  TORCH_CHECK(a.dim() == 3 && b.dim() == 3 && a.size(0) == b.size(0) && a.size(2) == b.size(1),
              "shapes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied");
  const int64_t m = a.size(1);
  const int64_t terms = a.size(2);
  const int64_t n = b.size(2);
  const std::array held = {HostDoubles(a), HostDoubles(b),
                           at::zeros({a.size(0), m, n}, at::kDouble)};
  const double* const left = Doubles(held[0]);
  const double* const right = Doubles(held[1]);
  double* const out = Doubles(held[2]);
  ParallelRanges(a.size(0) * m, terms * n, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t k = 0; k < terms; ++k) {
        const double factor = left[(row * terms) + k];
        const double* const from = right + (((row / m * terms) + k) * n);
        for (int64_t j = 0; j < n; ++j) out[(row * n) + j] += factor * from[j];
      }
    }
  });
  return Like(held[2], a);
}

// With beta 0, not even a NaN of `start` counts.
Tensor Blend(In start, In product, Number beta, Number alpha) {
  const Tensor scaled = alpha.equal(1) ? product : product * alpha;
  return (beta.toDouble() == 0 ? scaled : scaled.add(start.expand(product.sizes()), beta))
      .to(CommonType({start, product}));
}

Tensor Dot(In a, In b) {
  TORCH_CHECK(a.dim() == 1 && a.sizes() == b.sizes(), "vectors of shapes ", a.sizes(), " and ",
              b.sizes(), " have no dot product");
  TORCH_CHECK(a.scalar_type() == b.scalar_type(), "cannot multiply ", a.scalar_type(), " with ",
              b.scalar_type());
  return (a * b).sum().to(a.scalar_type());
}

// How many rows to take at a time, if the differences of each hold so many values.
int64_t RowsAtATime(int64_t values) {
  return std::max<int64_t>((1 << 22) / std::max<int64_t>(values, 1), 1);
}

Tensor Lengths(In differences, double order) {
  return at::linalg_vector_norm(differences, order, -1);
}
Tensor AllDistances(In a, In b, double order) {
  return Lengths(a.unsqueeze(-2) - b.unsqueeze(-3), order);
}

Tensor Distances(In a, In b, double order) {
  std::vector<Tensor> parts;
  for (In rows : a.split(RowsAtATime(b.numel()), -2)) parts.push_back(AllDistances(rows, b, order));
  return at::cat(parts, -2);
}

Tensor DistancesBackward(In grad, In a, In b, double order) {
  // LibTorch wants a gradient for each matrix of the broadcast batch.
  Ints shape = grad.sizes().vec();
  shape.back() = a.size(-1);
  std::vector<Tensor> parts = a.expand(shape).split(RowsAtATime(b.numel()), -2);
  for (size_t i = 0; In part : grad.split(RowsAtATime(b.numel()), -2)) {
    parts[i] = Gradients(part, {parts[i], b}, 1,
                         [&](List in) { return AllDistances(in[0], in[1], order); })[0];
    ++i;
  }
  return at::cat(parts, -2);
}

std::vector<Tensor> PairsOfRows(In x) {
  return at::triu_indices(x.size(0), x.size(0), 1).to(x.device()).split(RowsAtATime(x.size(1)), 1);
}

Tensor Differences(In x, In pairs) {
  return x.index_select(0, pairs[0]) - x.index_select(0, pairs[1]);
}

Tensor PairDistances(In x, double order) {
  std::vector<Tensor> parts;
  for (In pairs : PairsOfRows(x)) parts.push_back(Lengths(Differences(x, pairs), order));
  return at::cat(parts);
}

Tensor PairDistancesBackward(In grad, In x, double order) {
  const Tensor sums = x.new_zeros(x.sizes());
  for (int64_t first = 0; In pairs : PairsOfRows(x)) {
    const Tensor slopes = Gradients(grad.narrow(0, first, pairs.size(1)), {Differences(x, pairs)},
                                    1, [&](List in) { return Lengths(in[0], order); })[0];
    sums.index_add_(0, pairs[0], slopes).index_add_(0, pairs[1], -slopes);
    first += pairs.size(1);
  }
  return sums;
}

const bool kProducts = RegisterGeneralOps({
    {"_cdist_backward", Typed<DistancesBackward>},
    {"_cdist_forward", Typed<Distances>},
    {"_pdist_backward", Typed<PairDistancesBackward>},
    {"_pdist_forward", Typed<PairDistances>},
    Op("addbmm",
       [](In c, In a, In b, Number beta, Number alpha) {
         return Blend(c, a.transpose(0, 1).flatten(1).mm(b.flatten(0, 1)), beta, alpha);
       }),
    Op("addmm",
       [](In c, In a, In b, Number beta, Number alpha) { return Blend(c, a.mm(b), beta, alpha); }),
    Op("addmv",
       [](In c, In a, In b, Number beta, Number alpha) {
         return Blend(c, a.mm(b.unsqueeze(1)).squeeze(1), beta, alpha);
       }),
    Op("addr", [](In c, In a, In b, Number beta,
                  Number alpha) { return Blend(c, a.outer(b), beta, alpha); }),
    Op("baddbmm",
       [](In c, In a, In b, Number beta, Number alpha) { return Blend(c, a.bmm(b), beta, alpha); }),
    {"bmm", Typed<BatchProduct>},
    {"dot", Typed<Dot>},
    Op("mm", [](In a, In b) { return a.unsqueeze(0).bmm(b.unsqueeze(0)).squeeze(0); }),
    {"vdot", Typed<Dot>},
});

}  // namespace

}  // namespace verbatim::numerics::general

// Sums and means.
#include <c10/core/WrapDimMinimal.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// Sums over `dims`, or over everything if there are none. The order follows the shape alone: if
// only trailing dimensions are summed it is Sum's, otherwise SumColumns's.
at::Tensor SumOver(const at::Tensor& x, const std::vector<int64_t>& dims, bool keep_dims) {
  std::vector<bool> is_summed(std::max<int64_t>(x.dim(), 1), dims.empty());
  for (const int64_t dim : dims) is_summed[c10::maybe_wrap_dim(dim, x.dim())] = true;
  std::vector<int64_t> summed;
  std::vector<int64_t> kept;
  std::vector<int64_t> shape;
  int64_t terms = 1;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    (is_summed[dim] ? summed : kept).push_back(dim);
    if (is_summed[dim]) terms *= x.size(dim);
    if (!is_summed[dim] || keep_dims) shape.push_back(is_summed[dim] ? 1 : x.size(dim));
  }
  at::Tensor out = x.new_empty(shape);
  Kernels& kernels = KernelsFor(x);
  if (kept.empty() || summed.empty() || kept.back() < summed.front()) {
    kernels.SumRows(out.numel(), terms, Data(Contiguous(x)), 1, Data(out));
  } else if (x.is_contiguous() && summed.back() - summed.front() + 1 == std::ssize(summed) &&
             out.numel() > 0) {
    // Neighbouring dimensions need not be moved.
    const int64_t columns = c10::multiply_integers(x.sizes().slice(summed.back() + 1));
    kernels.SumColumns(out.numel() / columns, terms, columns, Data(x), Data(out));
  } else {
    summed.insert(summed.end(), kept.begin(), kept.end());
    kernels.SumColumns(1, terms, out.numel(), Data(Contiguous(x.permute(summed))), Data(out));
  }
  return out;
}

template <bool kMean>
at::Tensor Reduce(const at::Tensor& x, const Ints& dims, bool keep_dims, Given dtype) {
  if (dtype.given) Refuse("with a dtype");
  if (c10::isIntegralType(x.scalar_type(), /*includeBool=*/true))
    return kMean ? x.mean(dims, keep_dims) : x.sum(dims, keep_dims);
  const at::Tensor out = SumOver(AsFloats(x), dims, keep_dims);
  if (kMean && out.numel() > 0) out.div_(x.numel() / out.numel());
  return out;
}

template <bool kMean>
at::Tensor ReduceAll(const at::Tensor& x, Given dtype) {
  return Reduce<kMean>(x, {}, false, dtype);
}

const bool kSumOps = RegisterOpsForAnyDevice({
    {"mean", Typed<ReduceAll<true>>},
    {"mean.dim", Typed<Reduce<true>>},
    {"sum", Typed<ReduceAll<false>>},
    {"sum.dim_IntList", Typed<Reduce<false>>},
});

}  // namespace
}  // namespace verbatim::numerics

// Applies a loss's `reduction` to its terms.
#ifndef VERBATIM_NUMERICS_TORCH_REDUCED_H_
#define VERBATIM_NUMERICS_TORCH_REDUCED_H_

#include <ATen/core/Reduction.h>
#include <cstdint>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {

// `count` terms enter a mean.
inline at::Tensor Reduced(const at::Tensor& losses, int64_t reduction, double count) {
  if (reduction == at::Reduction::None) return losses;
  const double divisor = reduction == at::Reduction::Mean ? count : 1;
  if (!IsPlain(losses)) return losses.sum().div(divisor);
  at::Tensor loss = EmptyFloats({}, losses);
  KernelsFor(losses).SumRows(1, losses.numel(), Data(losses.contiguous()), divisor, Data(loss));
  return loss;
}

inline at::Tensor Reduced(const at::Tensor& losses, int64_t reduction) {
  return Reduced(losses, reduction, static_cast<double>(losses.numel()));
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_REDUCED_H_

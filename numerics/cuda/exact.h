// Ops that move values or round each result once, on arrays of any type and strides. On a processor
// these are LibTorch's own kernels, so only a GPU has them here.
#ifndef VERBATIM_NUMERICS_CUDA_EXACT_H_
#define VERBATIM_NUMERICS_CUDA_EXACT_H_

#include "numerics/cuda/kernels/exact_operands.h"

namespace verbatim::numerics::cuda {

void Apply(const ExactOp& op);
void Apply(const RowExtremes& extremes);

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_EXACT_H_

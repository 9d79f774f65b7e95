// Column sums and strided copies on the GPU, which many of its other kernels are put together with.
#ifndef VERBATIM_NUMERICS_CUDA_COLUMNS_H_
#define VERBATIM_NUMERICS_CUDA_COLUMNS_H_

#include <cstdint>
#include <vector>

#include "numerics/strided_copy.h"

namespace verbatim::numerics::cuda {

// As in kernels.h.
void SumColumns(int64_t groups, int64_t rows, int64_t columns, const float* x, float* out);
void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to);

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_COLUMNS_H_

// The kernels of numerics/kernels.h on the GPU that OpenGpu() chose.
#ifndef VERBATIM_NUMERICS_CUDA_GPU_KERNELS_H_
#define VERBATIM_NUMERICS_CUDA_GPU_KERNELS_H_

#include "numerics/cuda/products.h"
#include "numerics/kernels.h"

namespace verbatim::numerics::cuda {

// `tiles` are those of Multiply().
Kernels& GpuKernels(TileSize tiles = TileSize::kFastest);

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_GPU_KERNELS_H_

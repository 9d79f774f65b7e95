// What LibTorch knows of the hardware, for code that does without its headers. A device goes by its
// name, such as "cpu" or "cuda:1".
#ifndef VERBATIM_NUMERICS_TORCH_DEVICE_H_
#define VERBATIM_NUMERICS_TORCH_DEVICE_H_

#include <string>

#include "numerics/cuda/gpu.h"

namespace verbatim::numerics {

// The CUBLAS_WORKSPACE_CONFIG of NATIVE runs, unless the user has set one.
inline constexpr const char* kCublasWorkspace = ":4096:8";

// Whether the program was built with --config=cuda. Asking does not start CUDA.
bool BuiltWithCuda();

// The stock kernels that this process runs, such as "LibTorch 2.14.1 for AVX2".
std::string StockKernels();

// Waits for all that `device` was given to do. It throws if some of that failed.
void Synchronize(const std::string& device);

// Of the tensors on a device. It starts the peak anew. `device` is not the CPU, and has held a
// tensor.
cuda::GpuMemory ReadAndResetMemory(const std::string& device);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_DEVICE_H_

// The functions of NVIDIA's driver, found by name when it is first used.
#ifndef VERBATIM_NUMERICS_CUDA_DRIVER_H_
#define VERBATIM_NUMERICS_CUDA_DRIVER_H_

#include "numerics/cuda/cuda.h"

namespace verbatim::numerics::cuda {

// Both throw GpuError.
void* FindInDriver(const char* name);
void ThrowUnlessSuccess(const char* name, CUresult result);

// cuda.h turns some names into others, such as cuMemsetD32_v2, so they are expanded before quoting.
#define VERBATIM_QUOTE(name) #name
#define VERBATIM_DRIVER(name)                                            \
  [] {                                                                   \
    static const auto function = reinterpret_cast<decltype(&(name))>(    \
        ::verbatim::numerics::cuda::FindInDriver(VERBATIM_QUOTE(name))); \
    return function;                                                     \
  }()

// Calls a function that should succeed.
#define VERBATIM_CUDA(name, ...) \
  ::verbatim::numerics::cuda::ThrowUnlessSuccess(#name, VERBATIM_DRIVER(name)(__VA_ARGS__))

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_DRIVER_H_

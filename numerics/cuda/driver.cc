#include "numerics/cuda/driver.h"

#include <dlfcn.h>

#include <string>

#include "numerics/cuda/gpu.h"

namespace verbatim::numerics::cuda {

void* FindInDriver(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) {
    throw GpuError(std::string("NVIDIA's driver is not installed (") + dlerror() + ")");
  }
  void* function = dlsym(driver, name);
  if (function == nullptr)
    throw GpuError(std::string("NVIDIA's driver lacks ") + name + "; update it");
  return function;
}

void ThrowUnlessSuccess(const char* name, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw GpuError(
        "the GPU's memory is full; stop what else uses it (see nvidia-smi), or take a larger GPU "
        "or "
        "--device cpu, which give the same result. More training.shards would need less, but make "
        "another experiment");
  }
  const char* meaning = nullptr;
  VERBATIM_DRIVER(cuGetErrorString)(result, &meaning);
  throw GpuError(std::string("NVIDIA's driver answers ") + name + " with CUDA error " +
                 std::to_string(static_cast<int>(result)) + " (" +
                 (meaning == nullptr ? "" : meaning) +
                 "); see nvidia-smi and CUDA_VISIBLE_DEVICES");
}

}  // namespace verbatim::numerics::cuda

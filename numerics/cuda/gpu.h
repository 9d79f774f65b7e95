// The GPU of this process, through NVIDIA's driver alone: its memory, and one queue of kernels.
//
// The driver is loaded when a GPU is first asked for, and compiles the PTX that is built into the
// program. So the program needs no CUDA library, and nothing at all on a machine without a GPU.
#ifndef VERBATIM_NUMERICS_CUDA_GPU_H_
#define VERBATIM_NUMERICS_CUDA_GPU_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace verbatim::numerics::cuda {

// Every function here may throw it. Its message is for the user.
class GpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct GpuInfo {
  std::string model;
  std::string problem;  // Why the kernels cannot run there, with the remedy. Empty if they can.
};

// The GPUs that CUDA shows this process, by their numbers there; at least one. This starts the
// driver, after which a forked child cannot use it.
std::vector<GpuInfo> FindGpus();

// Makes GPU `number` this process's, for good. All that follows needs one.
void OpenGpu(int number);
int Multiprocessors();

// The memory serves work that is queued after this call and before FreeOnGpu().
void* AllocateOnGpu(size_t bytes);
void FreeOnGpu(void* memory);

template <typename T>
using GpuArray = std::unique_ptr<T, void (*)(void*)>;
template <typename T>
GpuArray<T> AllocateArray(int64_t count) {
  return {static_cast<T*>(AllocateOnGpu(count * sizeof(T))), FreeOnGpu};
}

// The host's memory, but kernels can reach it too.
GpuArray<std::byte> AllocatePinned(size_t bytes);

// Upload and Clear are queued. Download waits for the queue.
void Upload(const void* host, void* device, size_t bytes);
void Download(const void* device, void* host, size_t bytes);
void Clear(void* device, size_t bytes);
void WaitForGpu();

template <typename T>
GpuArray<T> Uploaded(std::span<const T> values) {
  GpuArray<T> array = AllocateArray<T>(std::ssize(values));
  Upload(values.data(), array.get(), values.size_bytes());
  return array;
}

// Queues a kernel of kernels/arguments.h. `name` must live for ever.
void Launch(const char* name, int64_t blocks, int threads, const void* argument);

// With at least this many threads in all.
template <typename Kernel>
void Launch(const Kernel& kernel, int64_t threads, const typename Kernel::Argument& argument) {
  Launch(kernel.name, (threads + kernel.threads - 1) / kernel.threads, kernel.threads, &argument);
}

struct GpuMemory {
  int64_t bytes = 0;
  int64_t peak_bytes = 0;
};

// What is allocated. It starts the peak anew.
GpuMemory ReadAndResetGpuMemory();

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_GPU_H_

#include "numerics/cuda/gpu.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <mutex>
#include <string>
#include <unordered_map>

#include "numerics/cuda/driver.h"
#include "numerics/cuda/ptx.h"

namespace verbatim::numerics::cuda {
namespace {

// The architecture that the PTX is compiled for (cuda.bzl).
constexpr int kLeastCapability = 8;
// The driver for CUDA_VERSION, whose compiler wrote the PTX.
constexpr const char* kOldestDriver = "525.60.13";
static_assert(CUDA_VERSION == 12000);

// Uploads pass through pinned memory, so that they need not wait for the queue until it is used up.
constexpr size_t kStagingBytes = 32 << 20;

struct Gpu {
  int number = 0;
  int multiprocessors = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUmemoryPool pool = nullptr;
  std::vector<CUmodule> modules;

  std::mutex mutex;  // For the rest.
  std::unordered_map<const char*, CUfunction> functions;
  char* staging = nullptr;
  size_t staged = 0;
};

Gpu* opened = nullptr;

// The driver keeps a current context for each thread.
Gpu& Current() {
  if (opened == nullptr) throw GpuError("no GPU is open");
  thread_local bool is_current = false;
  if (!is_current) VERBATIM_CUDA(cuCtxSetCurrent, opened->context);
  is_current = true;
  return *opened;
}

CUdeviceptr Address(const void* device) { return std::bit_cast<CUdeviceptr>(device); }

int Attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  VERBATIM_CUDA(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

std::string ProblemOf(CUdevice device, const std::string& model) {
  int version = 0;
  VERBATIM_CUDA(cuDriverGetVersion, &version);
  if (version < CUDA_VERSION) {
    return "NVIDIA's driver is for CUDA " + std::to_string(version / 1000) + "." +
           std::to_string(version % 1000 / 10) + "; install version " + kOldestDriver +
           " or later, or use --device cpu, which gives the same result";
  }
  const int major = Attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  if (major < kLeastCapability) {
    return model + " has compute capability " + std::to_string(major) + "." +
           std::to_string(Attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)) +
           ", and Verbatim needs " + std::to_string(kLeastCapability) +
           ".0 or later; --device cpu gives the same result";
  }
  return "";
}

CUfunction FunctionOf(Gpu& gpu, const char* name) {
  const std::scoped_lock lock(gpu.mutex);
  CUfunction& function = gpu.functions[name];
  for (auto module = gpu.modules.begin(); function == nullptr; ++module) {
    if (module == gpu.modules.end()) throw GpuError(std::string("there is no kernel ") + name);
    const CUresult result = VERBATIM_DRIVER(cuModuleGetFunction)(&function, *module, name);
    if (result != CUDA_ERROR_NOT_FOUND) ThrowUnlessSuccess("cuModuleGetFunction", result);
  }
  return function;
}

}  // namespace

std::vector<GpuInfo> FindGpus() {
  VERBATIM_CUDA(cuInit, 0);
  int count = 0;
  VERBATIM_CUDA(cuDeviceGetCount, &count);
  if (count == 0) throw GpuError("NVIDIA's driver shows no GPU; see CUDA_VISIBLE_DEVICES");
  std::vector<GpuInfo> gpus;
  for (int i = 0; i < count; ++i) {
    CUdevice device = 0;
    std::array<char, 256> name = {};
    VERBATIM_CUDA(cuDeviceGet, &device, i);
    VERBATIM_CUDA(cuDeviceGetName, name.data(), name.size() - 1, device);
    gpus.push_back({name.data(), ProblemOf(device, name.data())});
  }
  return gpus;
}

void OpenGpu(int number) {
  if (opened != nullptr) {
    if (opened->number == number) return;
    throw GpuError("this process already uses cuda:" + std::to_string(opened->number));
  }
  const std::vector<GpuInfo> gpus = FindGpus();
  CUdevice device = 0;
  VERBATIM_CUDA(cuDeviceGet, &device, number);
  if (!gpus[number].problem.empty()) throw GpuError(gpus[number].problem);
  auto gpu = std::make_unique<Gpu>();
  gpu->number = number;
  gpu->multiprocessors = Attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  VERBATIM_CUDA(cuDevicePrimaryCtxRetain, &gpu->context, device);
  VERBATIM_CUDA(cuCtxSetCurrent, gpu->context);
  VERBATIM_CUDA(cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING);
  // Each step needs what the last one freed, so the pool never gives memory back.
  cuuint64_t keep = std::numeric_limits<cuuint64_t>::max();
  VERBATIM_CUDA(cuDeviceGetDefaultMemPool, &gpu->pool, device);
  VERBATIM_CUDA(cuMemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
  for (const char* ptx : PtxModules()) {
    VERBATIM_CUDA(cuModuleLoadData, &gpu->modules.emplace_back(), ptx);
  }
  VERBATIM_CUDA(cuMemHostAlloc, reinterpret_cast<void**>(&gpu->staging), kStagingBytes, 0);
  opened = gpu.release();
}

int Multiprocessors() { return Current().multiprocessors; }

void* AllocateOnGpu(size_t bytes) {
  CUdeviceptr address = 0;
  if (bytes > 0) VERBATIM_CUDA(cuMemAllocAsync, &address, bytes, Current().stream);
  return std::bit_cast<void*>(address);
}

// Destructors call this. It fails only after an error that the next call will report.
void FreeOnGpu(void* memory) {
  if (memory != nullptr) VERBATIM_DRIVER(cuMemFreeAsync)(Address(memory), opened->stream);
}

GpuArray<std::byte> AllocatePinned(size_t bytes) {
  Current();
  void* memory = nullptr;
  VERBATIM_CUDA(cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
  return {static_cast<std::byte*>(memory), [](void* own) { VERBATIM_DRIVER(cuMemFreeHost)(own); }};
}

void Upload(const void* host, void* device, size_t bytes) {
  Gpu& gpu = Current();
  const std::scoped_lock lock(gpu.mutex);
  for (size_t done = 0; done < bytes;) {
    if (gpu.staged == kStagingBytes) {
      WaitForGpu();
      gpu.staged = 0;
    }
    const size_t part = std::min(bytes - done, kStagingBytes - gpu.staged);
    char* staged = gpu.staging + gpu.staged;
    std::memcpy(staged, static_cast<const char*>(host) + done, part);
    VERBATIM_CUDA(cuMemcpyHtoDAsync, Address(device) + done, staged, part, gpu.stream);
    gpu.staged += (part + 255) / 256 * 256;
    done += part;
  }
}

void Download(const void* device, void* host, size_t bytes) {
  if (bytes > 0) VERBATIM_CUDA(cuMemcpyDtoHAsync, host, Address(device), bytes, Current().stream);
  WaitForGpu();
}

void Clear(void* device, size_t bytes) {
  if (bytes > 0) VERBATIM_CUDA(cuMemsetD8Async, Address(device), 0, bytes, Current().stream);
}

void WaitForGpu() { VERBATIM_CUDA(cuStreamSynchronize, Current().stream); }

void Launch(const char* name, int64_t blocks, int threads, const void* argument) {
  if (blocks == 0) return;
  if (blocks > std::numeric_limits<int32_t>::max())
    throw GpuError("a tensor is too large for the GPU; --device cpu gives the same result");
  Gpu& gpu = Current();
  void* arguments = const_cast<void*>(argument);
  VERBATIM_CUDA(cuLaunchKernel, FunctionOf(gpu, name), blocks, 1, 1, threads, 1, 1, 0, gpu.stream,
                &arguments, nullptr);
}

GpuMemory ReadAndResetGpuMemory() {
  CUmemoryPool pool = Current().pool;
  cuuint64_t used = 0;
  cuuint64_t peak = 0;
  cuuint64_t zero = 0;
  VERBATIM_CUDA(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used);
  VERBATIM_CUDA(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &peak);
  VERBATIM_CUDA(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &zero);
  return {static_cast<int64_t>(used), static_cast<int64_t>(std::max(used, peak))};
}

}  // namespace verbatim::numerics::cuda

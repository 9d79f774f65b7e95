#include "numerics/cuda/testing/fake_driver.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <xmmintrin.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numerics/cuda/cuda.h"
#include "numerics/cuda/testing/shim.h"

namespace verbatim::numerics::cuda {
namespace {

constexpr size_t kAddressSpace = size_t{16} << 30;
constexpr size_t kAlignment = 256;
constexpr CUdevice kFirstHandle = 10;

int64_t Setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::strtoll(text, nullptr, 10);
}

Order OrderOfThreads() {
  const char* text = std::getenv("FAKE_GPU_ORDER");
  const std::string_view name = text == nullptr ? "" : text;
  return name == "rising" ? Order::kRising : name == "falling" ? Order::kFalling : Order::kShuffled;
}

struct Function {
  void (*code)(const void*);
  size_t argument_bytes;
};

struct State {
  FakeGpuUse use;
  char* memory = static_cast<char*>(
      mmap(nullptr, kAddressSpace, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  size_t reached = 0;
  std::map<char*, size_t> allocated;
  std::multimap<size_t, char*> freed;
  cuuint64_t used = 0;
  cuuint64_t peak = 0;
  std::vector<std::function<void()>> queue;
  CUresult failure = CUDA_SUCCESS;  // As on a GPU, it stays.
};

State& Fake() {
  static auto* const state = new State;
  return *state;
}

thread_local bool has_context = false;

CUresult Health() { return has_context ? Fake().failure : CUDA_ERROR_INVALID_CONTEXT; }

CUresult Queue(std::function<void()> work) {
  if (Health() == CUDA_SUCCESS) Fake().queue.push_back(std::move(work));
  return Health();
}

char* Pointer(CUdeviceptr address) { return std::bit_cast<char*>(address); }

bool IsAllocated(CUdeviceptr address, size_t bytes) {
  auto block = Fake().allocated.upper_bound(Pointer(address));
  if (block-- == Fake().allocated.begin()) return false;
  return Pointer(address) + bytes <= block->first + block->second;
}

size_t Padded(size_t bytes) { return std::bit_ceil(bytes + kAlignment); }

}  // namespace

const FakeGpuUse& UseOfFakeGpu() { return Fake().use; }

// The parameters have the names of cuda.h.
extern "C" {

CUresult cuInit(unsigned /*Flags*/) {
  if (Setting("FAKE_GPUS", 1) < 0) std::abort();
  Fake().use.started = Setting("FAKE_GPUS", 1) > 0;
  return Fake().use.started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
  *pStr = "a fake error";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = static_cast<int>(Setting("FAKE_CUDA_VERSION", 12000));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(Setting("FAKE_GPUS", 1));
  return Fake().use.started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = kFirstHandle + ordinal;
  return ordinal < Setting("FAKE_GPUS", 1) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  std::snprintf(name, len, "Fake %d", dev - kFirstHandle);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice /*dev*/) {
  switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *pi = static_cast<int>(Setting("FAKE_CAPABILITY", 8));
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *pi = 5;
      return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      *pi = 6;  // So few that small tests reach the loops of kernels, and several tilings.
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice /*dev*/) {
  *pctx = reinterpret_cast<CUcontext>(&Fake());
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  has_context = ctx == reinterpret_cast<CUcontext>(&Fake());
  return Health();
}

CUresult cuStreamCreate(CUstream* phStream, unsigned /*Flags*/) {
  *phStream = reinterpret_cast<CUstream>(&Fake().queue);
  return Health();
}

CUresult cuStreamSynchronize(CUstream /*hStream*/) {
  State& fake = Fake();
  mprotect(fake.memory, fake.reached, PROT_READ | PROT_WRITE);
  for (const auto& work : fake.queue) work();
  fake.queue.clear();
  mprotect(fake.memory, fake.reached, PROT_NONE);
  return Health();
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = static_cast<CUmodule>(const_cast<void*>(image));
  return Health();
}

// The PTX says whether the module has the kernel, and how large nvcc takes its argument to be.
CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  const char* entry = std::strstr(reinterpret_cast<const char*>(hmod),
                                  (".entry " + std::string(name) + "(").c_str());
  if (entry == nullptr) return CUDA_ERROR_NOT_FOUND;
  void* code = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
  *hfunc = reinterpret_cast<CUfunction>(
      new Function{reinterpret_cast<void (*)(const void*)>(code),
                   std::strtoul(std::strchr(entry, '[') + 1, nullptr, 10)});
  return code == nullptr ? CUDA_ERROR_INVALID_IMAGE : Health();
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned /*gridDimY*/,
                        unsigned /*gridDimZ*/, unsigned blockDimX, unsigned /*blockDimY*/,
                        unsigned /*blockDimZ*/, unsigned /*sharedMemBytes*/, CUstream /*hStream*/,
                        void** kernelParams, void** /*extra*/) {
  if (gridDimX == 0) return CUDA_ERROR_INVALID_VALUE;
  if (Fake().use.launches++ == Setting("FAKE_GPU_LAUNCHES", -1)) {
    Fake().failure = CUDA_ERROR_ECC_UNCORRECTABLE;
  }
  const Function function = *reinterpret_cast<const Function*>(f);
  const auto* bytes = static_cast<const char*>(kernelParams[0]);
  return Queue([=, argument = std::vector(bytes, bytes + function.argument_bytes)] {
    const unsigned mode = _mm_getcsr();
    if (std::getenv("FAKE_GPU_FLUSHES") != nullptr) _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    RunOnHost(function.code, argument.data(), gridDimX, blockDimX, OrderOfThreads());
    _mm_setcsr(mode);
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool_out, CUdevice /*dev*/) {
  *pool_out = reinterpret_cast<CUmemoryPool>(&Fake().allocated);
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute attr, void* /*value*/) {
  if (attr == CU_MEMPOOL_ATTR_USED_MEM_HIGH) Fake().peak = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute attr, void* value) {
  *static_cast<cuuint64_t*>(value) =
      attr == CU_MEMPOOL_ATTR_USED_MEM_HIGH ? Fake().peak : Fake().used;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr* dptr, size_t bytesize, CUstream /*hStream*/) {
  State& fake = Fake();
  const size_t padded = Padded(bytesize);
  if (std::cmp_greater(fake.used + bytesize, Setting("FAKE_GPU_BYTES", kAddressSpace)) ||
      fake.reached + padded > kAddressSpace) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  char* block = fake.memory + fake.reached;
  if (const auto reused = fake.freed.extract(padded)) {
    block = reused.mapped();
  } else {
    fake.reached += padded;
  }
  fake.allocated[block] = bytesize;
  fake.peak = std::max(fake.peak, fake.used += bytesize);
  *dptr = std::bit_cast<CUdeviceptr>(block);
  return Queue([=] { std::memset(block, -1, bytesize + kAlignment); });
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream /*hStream*/) {
  char* block = Pointer(dptr);
  const size_t bytes = Fake().allocated.at(block);
  Fake().allocated.erase(block);
  Fake().freed.emplace(Padded(bytes), block);
  Fake().used -= bytes;
  return Queue([=] {
    if (std::count(block + bytes, block + bytes + kAlignment, -1) != kAlignment) {
      Fake().failure = CUDA_ERROR_ILLEGAL_ADDRESS;  // A kernel wrote beyond the end.
    }
    std::memset(block, -1, bytes);
  });
}

CUresult cuMemHostAlloc(void** pp, size_t bytesize, unsigned /*Flags*/) {
  *pp = std::malloc(bytesize);
  return Health();
}

CUresult cuMemFreeHost(void* p) {
  const CUresult result = cuStreamSynchronize(nullptr);
  std::free(p);
  return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, size_t ByteCount,
                           CUstream /*hStream*/) {
  if (!IsAllocated(dstDevice, ByteCount)) return CUDA_ERROR_INVALID_VALUE;
  Fake().use.uploaded_bytes += static_cast<int64_t>(ByteCount);
  return Queue([=] { std::memcpy(Pointer(dstDevice), srcHost, ByteCount); });
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream /*hStream*/) {
  if (!IsAllocated(srcDevice, ByteCount)) return CUDA_ERROR_INVALID_VALUE;
  Fake().use.downloaded_bytes += static_cast<int64_t>(ByteCount);
  return Queue([=] { std::memcpy(dstHost, Pointer(srcDevice), ByteCount); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream /*hStream*/) {
  return Queue([=] { std::memset(Pointer(dstDevice), uc, N); });
}

}  // extern "C"
}  // namespace verbatim::numerics::cuda

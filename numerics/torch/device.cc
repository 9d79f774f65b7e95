#include "numerics/torch/device.h"

#include <ATen/Version.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <torch/version.h>

#include <cstddef>

namespace verbatim::numerics {

bool BuiltWithCuda() { return at::detail::getCUDAHooks().isBuilt(); }

std::string StockKernels() { return "LibTorch " TORCH_VERSION " for " + at::get_cpu_capability(); }

void Synchronize(const std::string& device) {
  const c10::Device place(device);
  if (!place.is_cpu()) c10::impl::VirtualGuardImpl(place.type()).synchronizeDevice(place.index());
}

cuda::GpuMemory ReadAndResetMemory(const std::string& device) {
  const c10::Device place(device);
  c10::DeviceAllocator& allocator = *c10::getDeviceAllocator(place.type());
  const auto all_sizes = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);
  const auto bytes = allocator.getDeviceStats(place.index()).allocated_bytes[all_sizes];
  allocator.resetPeakStats(place.index());
  return {bytes.current, bytes.peak};
}

}  // namespace verbatim::numerics

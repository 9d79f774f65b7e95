// Where a run computes, and all about that place on which a NATIVE run's bits depend.
#ifndef VERBATIM_PIPELINE_RUN_DEVICE_H_
#define VERBATIM_PIPELINE_RUN_DEVICE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "numerics/cuda/gpu.h"

namespace verbatim {

struct Device {
  // "cpu", or such as "cuda:1".
  std::string Name() const;
  const std::string& Model() const { return gpus[gpu].model; }

  int gpu = -1;  // An index into `gpus`; -1 for the CPU.
  std::vector<numerics::cuda::GpuInfo> gpus;
  bool demanded = false;  // The GPU was asked for, so no run may use the CPU in its place.
};

// `wanted` is "cpu", "cuda", "cuda:N" or "auto". Without a number, the ranks of a host take its
// GPUs in turn. InvalidArgument if there is no such device.
absl::StatusOr<Device> ChooseDevice(std::string_view wanted, int local_rank = 0);

// Where a run with these numerics computes. If the chosen GPU cannot serve it, that is the CPU, or
// InvalidArgument if the GPU was demanded.
absl::StatusOr<Device> DeviceFor(bool native, const Device& chosen);

std::string ProcessorName();

// The processor, the stock kernels and the GPU, in a line. Goldens are recorded under it.
std::string HardwareProfile(const Device& device);

// That, the threads, the variables that steer stock kernels, and the GPUs of other workers here.
std::string HardwareInUse(const Device& device, int workers);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_DEVICE_H_

// Where a NATIVE run computes, and all about that place on which its bits depend.
#ifndef VERBATIM_PIPELINE_DEVICE_DEVICE_H_
#define VERBATIM_PIPELINE_DEVICE_DEVICE_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace verbatim {

struct Device {
  // "cpu", or such as "cuda:1".
  std::string Name() const;

  int gpu = -1;                   // An index into `gpus`; -1 for the CPU.
  std::vector<std::string> gpus;  // Their models.
  bool demanded = false;          // The GPU was asked for, so no run may use the CPU in its place.
};

using GpuFinder = std::function<absl::StatusOr<std::vector<std::string>>()>;

// The GPUs that this program can use, or why there is none.
absl::StatusOr<std::vector<std::string>> UsableGpus();

// `wanted` is "cpu", "cuda", "cuda:N" or "auto". Without a number, the ranks of a host take its
// GPUs in turn. InvalidArgument if there is no such device.
absl::StatusOr<Device> ChooseDevice(std::string_view wanted, int local_rank = 0,
                                    const GpuFinder& find = UsableGpus);

std::string ProcessorName();

// The processor, the stock kernels and the GPU, in a line. Goldens are recorded under it.
std::string HardwareProfile(const Device& device);

// That, the threads, the variables that steer stock kernels, and the GPUs of other workers here.
std::string HardwareInUse(const Device& device, int workers);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DEVICE_DEVICE_H_

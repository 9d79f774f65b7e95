// Which GPUs there are.
#ifndef VERBATIM_PIPELINE_DEVICE_GPUS_H_
#define VERBATIM_PIPELINE_DEVICE_GPUS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "numerics/cuda/gpu.h"

namespace verbatim {

// The GPUs that CUDA shows this process, by their numbers there. At least one, or an
// error that says why there is none. A child process asks the driver, because a process that has
// started CUDA cannot pass it on to those that it forks, as a sweep does.
absl::StatusOr<std::vector<numerics::cuda::GpuInfo>> ListGpus();

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DEVICE_GPUS_H_

// A device for tests that computes on the CPU but is as strict as a GPU: the host crashes if it
// reads the device's memory, and an op refuses tensors from both.
#ifndef VERBATIM_NUMERICS_TORCH_SIMULATED_GPU_H_
#define VERBATIM_NUMERICS_TORCH_SIMULATED_GPU_H_

#include <cstdint>
#include <string>

namespace verbatim::numerics {

// Its name. The first call adds it to LibTorch.
std::string SimulatedGpu();

// How many kernels it has run.
int64_t OpsOnSimulatedGpu();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_SIMULATED_GPU_H_

// A GPU as a device of LibTorch, which needs no CUDA build of it. Inside a PortableScope, a tensor
// there gets the bits that it would get on the host, and may meet the host's tensors in any op.
#ifndef VERBATIM_NUMERICS_TORCH_GPU_DEVICE_H_
#define VERBATIM_NUMERICS_TORCH_GPU_DEVICE_H_

#include <c10/core/Device.h>

namespace verbatim::numerics {

// Opens CUDA's GPU `number` for this process, and checks its bits. Throws cuda::GpuError.
c10::Device PortableGpu(int number);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_GPU_DEVICE_H_

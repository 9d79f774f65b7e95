// A libcuda.so.1 for tests, whose GPUs run the kernels through shim.h.
//
// It is as strict as a real one where it can be. The host crashes if it touches the GPU's memory,
// new memory is full of NaN, and queued work is done as late as possible. These variables, read at
// each use, say what machine it is:
//
//   FAKE_GPUS          How many there are; 1 by default.
//   FAKE_CUDA_VERSION  As cuDriverGetVersion() gives it; 12000.
//   FAKE_CAPABILITY    The major compute capability; 8.
//   FAKE_GPU_BYTES     How much may be allocated.
//   FAKE_GPU_ORDER     "rising", "falling" or, by default, "shuffled".
//   FAKE_GPU_FLUSHES   If it is set, kernels flush subnormals to zero.
//   FAKE_GPU_LAUNCHES  After so many, the GPU fails.
#ifndef VERBATIM_NUMERICS_CUDA_TESTING_FAKE_DRIVER_H_
#define VERBATIM_NUMERICS_CUDA_TESTING_FAKE_DRIVER_H_

#include <cstdint>

namespace verbatim::numerics::cuda {

// Since the process began.
struct FakeGpuUse {
  bool started = false;
  int64_t launches = 0;
  int64_t uploaded_bytes = 0;
  int64_t downloaded_bytes = 0;
};

const FakeGpuUse& UseOfFakeGpu();

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_TESTING_FAKE_DRIVER_H_

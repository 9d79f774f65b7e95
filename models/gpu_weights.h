// Moves a network's tensors to the GPU for good, under PORTABLE numerics.
#ifndef VERBATIM_MODELS_GPU_WEIGHTS_H_
#define VERBATIM_MODELS_GPU_WEIGHTS_H_

#include <ATen/core/Tensor.h>

#include <span>

#include "absl/status/status.h"
#include "models/gradient.h"

namespace verbatim {

// `arrays` describe `tensors`, one by one, and follow them. They end up in one allocation, in
// order, and those that shared memory still do. With `aligned`, gaps let each start where kernels
// read it fastest. Unimplemented if another tensor shares their memory, since it would stay behind.
absl::Status MoveToGpu(std::span<const at::Tensor> tensors, std::span<Parameter> arrays,
                       c10::Device gpu, bool aligned);

}  // namespace verbatim

#endif  // VERBATIM_MODELS_GPU_WEIGHTS_H_

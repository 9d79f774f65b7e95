// The two ways in which a network's tensors get onto a device.
#ifndef VERBATIM_MODELS_DEVICE_COPY_H_
#define VERBATIM_MODELS_DEVICE_COPY_H_

#include <ATen/core/Tensor.h>
#include <torch/nn/module.h>

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "models/gradient.h"

namespace verbatim {

// A network on a device whose true weights stay on the host, where the optimiser and checkpoints
// work on them. Sparse tables and step counters never leave the host.
class DeviceCopy {
 public:
  // Moves all tensors of `network` but those of `staying` to the device. The memory that they had
  // on the host lives on as long as this does.
  DeviceCopy(torch::nn::Module& network, std::span<const at::Tensor> staying, c10::Device device);

  // Says that the host's values have changed. Refresh() then sends them.
  void Invalidate() { stale_ = true; }
  void Refresh();

  // Of the tensors that take no gradient: to the host, and to the device.
  void FetchBuffers() const;
  void SendBuffers() const;

 private:
  struct Pair {
    at::Tensor host;
    at::Tensor device;
  };

  std::vector<Pair> parameters_;
  std::vector<Pair> buffers_;
  bool stale_ = false;
};

// Moves a network's tensors to the GPU for good, under PORTABLE numerics.
// `arrays` describe `tensors`, one by one, and follow them. They end up in one allocation, in
// order, and those that shared memory still do. With `aligned`, gaps let each start where kernels
// read it fastest. Unimplemented if another tensor shares their memory, since it would stay behind.
absl::Status MoveToGpu(std::span<const at::Tensor> tensors, std::span<Parameter> arrays,
                       c10::Device gpu, bool aligned);

}  // namespace verbatim

#endif  // VERBATIM_MODELS_DEVICE_COPY_H_

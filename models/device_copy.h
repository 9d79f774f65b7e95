// A network on a device whose true weights stay on the host, where the optimiser and checkpoints
// work on them. Sparse tables and step counters never leave the host.
#ifndef VERBATIM_MODELS_DEVICE_COPY_H_
#define VERBATIM_MODELS_DEVICE_COPY_H_

#include <torch/nn/module.h>

#include <span>
#include <vector>

namespace verbatim {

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

}  // namespace verbatim

#endif  // VERBATIM_MODELS_DEVICE_COPY_H_

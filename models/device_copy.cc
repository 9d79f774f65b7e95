#include "models/device_copy.h"

#include <algorithm>
#include <set>

namespace verbatim {

DeviceCopy::DeviceCopy(torch::nn::Module& network, std::span<const at::Tensor> staying,
                       c10::Device device) {
  std::vector<at::Tensor> tensors = network.parameters();
  std::ranges::copy(network.buffers(), std::back_inserter(tensors));
  std::set<const void*> seen;
  std::vector<at::Tensor> set_aside;
  for (const at::Tensor& tensor : staying) {
    seen.insert(tensor.unsafeGetTensorImpl());
    set_aside.push_back(tensor.variable_data());
    tensor.set_data(tensor.new_empty({0}));
  }
  for (const at::Tensor& tensor : tensors) {
    if (!seen.insert(tensor.unsafeGetTensorImpl()).second) continue;
    (tensor.requires_grad() ? parameters_ : buffers_).push_back({tensor.variable_data(), tensor});
  }
  // Not tensor by tensor, since recurrent layers lay out their weights for cuDNN here.
  network.to(device);
  for (size_t i = 0; i < staying.size(); ++i) staying[i].set_data(set_aside[i]);
}

void DeviceCopy::Refresh() {
  if (!stale_) return;
  const at::NoGradGuard no_grad;
  for (const Pair& parameter : parameters_) parameter.device.copy_(parameter.host);
  SendBuffers();
  stale_ = false;
}

void DeviceCopy::FetchBuffers() const {
  for (const Pair& buffer : buffers_) buffer.host.copy_(buffer.device);
}

void DeviceCopy::SendBuffers() const {
  for (const Pair& buffer : buffers_) buffer.device.copy_(buffer.host);
}

}  // namespace verbatim

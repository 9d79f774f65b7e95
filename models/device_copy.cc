#include "models/device_copy.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "numerics/divide_up.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim {

absl::Status MoveToGpu(std::span<const at::Tensor> tensors, std::span<Parameter> arrays,
                       c10::Device gpu, bool aligned) {
  struct Block {
    c10::Storage host;
    int64_t start;
    const Parameter* first;
  };
  const int64_t unit = aligned ? 64 : 1;
  std::map<const c10::StorageImpl*, Block> blocks;
  std::vector<int64_t> offsets;
  int64_t size = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const c10::Storage& storage = tensors[i].storage();
    const auto [block, is_new] =
        blocks.emplace(storage.unsafeGetStorageImpl(), Block{storage, size, &arrays[i]});
    if (is_new) size += numerics::DivideUp(storage.nbytes() / sizeof(float), unit) * unit;
    offsets.push_back(block->second.start + tensors[i].storage_offset());
  }
  const at::Tensor all = at::empty({size}, gpu);
  numerics::Kernels& kernels = numerics::KernelsFor(all);
  for (size_t i = 0; i < tensors.size(); ++i) {
    tensors[i].set_data(all.as_strided(tensors[i].sizes(), tensors[i].strides(), offsets[i]));
    arrays[i].values = numerics::Values(tensors[i]);
    arrays[i].kernels = &kernels;
  }
  for (const auto& [key, block] : blocks) {
    if (!block.host.unique()) {
      return absl::UnimplementedError(
          absl::StrCat(block.first->name,
                       " shares its memory with a tensor that would not move to the GPU with ",
                       "it; take that view in the forward pass, or use --device cpu"));
    }
    kernels.Upload(block.host.data(), numerics::Data(all) + block.start, block.host.nbytes());
  }
  return absl::OkStatus();
}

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
    if (!tensor.is_floating_point() || !seen.insert(tensor.unsafeGetTensorImpl()).second) continue;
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

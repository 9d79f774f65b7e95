#include "models/gpu_weights.h"

#include <ATen/ops/empty.h>

#include <cstdint>
#include <map>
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

}  // namespace verbatim

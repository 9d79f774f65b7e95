// Embedding bags, which with weights are also the product of a sparse matrix with a dense one.
#include <ATen/ops/embedding_backward.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "numerics/torch/indices.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

constexpr int64_t kMeanOfBag = 1;

class BagArguments {
 public:
  BagArguments(const at::Tensor& indices, const at::Tensor& offsets, int64_t bags,
               int64_t table_rows, const OptionalFloats& weights)
      : table_rows_(table_rows),
        rows_(indices, table_rows),
        weights_(weights.defined() ? weights.contiguous() : at::Tensor()) {
    const CheckedIndices starts(offsets, rows_.size() + 1);
    starts_.assign(starts.values().begin(), starts.values().end());
    starts_.resize(bags + 1, rows_.size());
    TORCH_CHECK(std::ranges::is_sorted(starts_), "the bags' offsets must not fall");
    TORCH_CHECK(!weights_.defined() || weights_.numel() == rows_.size(),
                "each index needs one weight");
  }

  Bags Get(int64_t width) const {
    return {starts_, rows_.values().data(), weights_.defined() ? Data(weights_) : nullptr,
            table_rows_, width};
  }

  at::Tensor Sizes() const {
    at::Tensor sizes = at::empty({std::ssize(starts_) - 1}, at::kLong);
    std::transform(starts_.begin() + 1, starts_.end(), starts_.begin(), sizes.data_ptr<int64_t>(),
                   std::minus());
    return sizes;
  }

 private:
  int64_t table_rows_;
  CheckedIndices rows_;
  at::Tensor weights_;
  std::vector<int64_t> starts_;
};

std::array<at::Tensor, 4> EmbeddingBag(const Floats& weight, const at::Tensor& indices,
                                       const at::Tensor& offsets, Unused /*scale_grad_by_freq*/,
                                       int64_t mode, Unused /*sparse*/,
                                       const OptionalFloats& weights, bool include_last_offset,
                                       int64_t padding_index) {
  if (mode > kMeanOfBag || padding_index >= 0) Refuse("with maxima or a padding index");
  const at::Tensor table = Contiguous(weight);
  const int64_t bags = offsets.numel() - (include_last_offset ? 1 : 0);
  TORCH_CHECK(table.dim() == 2 && bags >= 0, "bags need a matrix and offsets");
  const BagArguments arguments(indices, offsets, bags, table.size(0), weights);
  const at::Tensor out = table.new_empty({bags, table.size(1)});
  KernelsFor(out).SumBags(arguments.Get(table.size(1)), Data(table), Data(out));
  const at::Tensor sizes = arguments.Sizes().to(table.device());
  if (mode == kMeanOfBag) out.div_(sizes.clamp_min(1).unsqueeze(1));
  return {out, sizes.new_empty({0}), sizes, sizes.new_empty({0})};
}

at::Tensor EmbeddingBagBackward(const Floats& given, const at::Tensor& indices,
                                const at::Tensor& offsets, Unused /*offset2bag*/,
                                const at::Tensor& sizes, Unused /*maximum_indices*/,
                                int64_t table_rows, bool scale_grad_by_freq, int64_t mode,
                                bool sparse, const OptionalFloats& weights, int64_t padding_index) {
  if (scale_grad_by_freq || mode > kMeanOfBag || padding_index >= 0)
    Refuse("with scale_grad_by_freq, maxima or a padding index");
  at::Tensor grad = given;
  if (mode == kMeanOfBag) grad = grad.div(sizes.clamp_min(1).unsqueeze(1));
  if (sparse) {  // A sparse gradient has a row for each entry.
    grad = grad.repeat_interleave(sizes, 0);
    if (weights.defined()) grad = grad.mul(weights.unsqueeze(1));
    return at::embedding_backward(grad, indices, table_rows, -1, false, true);
  }
  grad = Contiguous(grad);
  at::Tensor sums = grad.new_empty({table_rows, grad.size(1)});
  KernelsFor(sums).SumBagsBackward(
      BagArguments(indices, offsets, grad.size(0), table_rows, weights).Get(grad.size(1)),
      Data(grad), Data(sums));
  return sums;
}

// The stock ops that these call round once.
const bool kBagOps = RegisterOpsForAnyDevice({
    {"_embedding_bag", Typed<EmbeddingBag>},
    {"_embedding_bag_backward", Typed<EmbeddingBagBackward>},
    {"_embedding_bag_forward_only", Typed<EmbeddingBag>},
});

}  // namespace
}  // namespace verbatim::numerics

// Embedding bags, which with weights are also the product of a sparse matrix with a dense one.
#include <ATen/ops/embedding_backward.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "numerics/torch/indices.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

constexpr int64_t kMeanOfBag = 1;

// In both ops, arguments 1 and 2 are the entries' rows and the bags' starts.
class BagArguments {
 public:
  BagArguments(const OpCall& call, int64_t bags, int64_t table_rows, int weights)
      : table_rows_(table_rows),
        rows_(call.Tensor(1), table_rows),
        weights_(call.Has(weights) ? call.Floats(weights).contiguous() : at::Tensor()) {
    const CheckedIndices starts(call.Tensor(2), rows_.size() + 1);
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

void EmbeddingBag(OpCall& call) {
  if (call.Int(4) > kMeanOfBag || call.Int(8) >= 0) call.Refuse("with maxima or a padding index");
  const at::Tensor table = Contiguous(call.Floats(0));
  const int64_t bags = call.Tensor(2).numel() - (call.Bool(7) ? 1 : 0);
  TORCH_CHECK(table.dim() == 2 && bags >= 0, "bags need a matrix and offsets");
  const BagArguments arguments(call, bags, table.size(0), 6);
  const at::Tensor out = table.new_empty({bags, table.size(1)});
  KernelsFor(out).SumBags(arguments.Get(table.size(1)), Data(table), Data(out));
  const at::Tensor sizes = arguments.Sizes().to(table.device());
  if (call.Int(4) == kMeanOfBag) out.div_(sizes.clamp_min(1).unsqueeze(1));
  call.Return({out, sizes.new_empty({0}), sizes, sizes.new_empty({0})});
}

void EmbeddingBagBackward(OpCall& call) {
  if (call.Bool(7)) call.Refuse("with scale_grad_by_freq");
  const at::Tensor& sizes = call.Tensor(4);
  at::Tensor grad = call.Floats(0);
  if (call.Int(8) == kMeanOfBag) grad = grad.div(sizes.clamp_min(1).unsqueeze(1));
  if (call.Bool(9)) {  // A sparse gradient has a row for each entry.
    grad = grad.repeat_interleave(sizes, 0);
    if (call.Has(10)) grad = grad.mul(call.Floats(10).unsqueeze(1));
    return call.Return(
        {at::embedding_backward(grad, call.Tensor(1), call.Int(6), -1, false, true)});
  }
  grad = Contiguous(grad);
  const at::Tensor sums = grad.new_empty({call.Int(6), grad.size(1)});
  KernelsFor(sums).SumBagsBackward(
      BagArguments(call, grad.size(0), call.Int(6), 10).Get(grad.size(1)), Data(grad), Data(sums));
  call.Return({sums});
}

// The stock ops that these call round once.
const bool kRegistered = RegisterOpsForAnyDevice({
    {"_embedding_bag", EmbeddingBag},
    {"_embedding_bag_backward", EmbeddingBagBackward},
    {"_embedding_bag_forward_only", EmbeddingBag},
});

}  // namespace
}  // namespace verbatim::numerics

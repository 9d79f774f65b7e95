// Ops that add up many values: sums, means, losses and an embedding's gradient.
#include <ATen/core/Reduction.h>
#include <c10/core/WrapDimMinimal.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "numerics/elementary.h"
#include "numerics/isa/routines.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

// Sums over `dims`, or over everything if there are none. The order follows the shape alone: if
// only trailing dimensions are summed it is Sum's, otherwise SumColumns's.
at::Tensor SumOver(const at::Tensor& x, const std::vector<int64_t>& dims, bool keep_dims) {
  std::vector<bool> is_summed(std::max<int64_t>(x.dim(), 1), dims.empty());
  for (const int64_t dim : dims) is_summed[c10::maybe_wrap_dim(dim, x.dim())] = true;
  std::vector<int64_t> summed;
  std::vector<int64_t> kept;
  std::vector<int64_t> shape;
  int64_t terms = 1;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    (is_summed[dim] ? summed : kept).push_back(dim);
    if (is_summed[dim]) terms *= x.size(dim);
    if (!is_summed[dim] || keep_dims) shape.push_back(is_summed[dim] ? 1 : x.size(dim));
  }
  at::Tensor out = x.new_empty(shape);
  if (kept.empty() || summed.empty() || kept.back() < summed.front()) {
    const at::Tensor rows = x.contiguous();
    ParallelRanges(out.numel(), terms, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        Data(out)[i] = static_cast<float>(Sum(Values(rows).subspan(i * terms, terms)));
      }
    });
  } else {
    summed.insert(summed.end(), kept.begin(), kept.end());
    SumColumns(terms, out.numel(), Data(x.permute(summed).contiguous()), Data(out));
  }
  return out;
}

template <bool kByDims, bool kMean>
void Reduce(OpCall& call) {
  if (call.Has(kByDims ? 3 : 1)) call.Refuse("with a dtype");
  if (c10::isIntegralType(call.Tensor(0).scalar_type(), /*includeBool=*/true)) {
    call.RunStock();
    return;
  }
  const at::Tensor& x = call.Floats(0);
  const at::Tensor out = SumOver(x, kByDims && call.Has(1) ? call.Ints(1) : std::vector<int64_t>(),
                                 kByDims && call.Bool(2));
  if (kMean && out.numel() > 0) out.div_(x.numel() / out.numel());
  call.Return({out});
}

// Applies a loss's `reduction` to its terms, of which `count` enter a mean.
at::Tensor Reduced(const at::Tensor& losses, int64_t reduction, double count) {
  if (reduction == at::Reduction::None) return losses;
  const double loss = Sum(Values(losses)) / (reduction == at::Reduction::Mean ? count : 1);
  return losses.new_full({}, static_cast<float>(loss));
}

// Its gradient is LibTorch's formula, in sigmoid and exact ops.
void BinaryCrossEntropy(OpCall& call) {
  if (call.Has(2) || call.Has(3)) call.Refuse("with weights");
  const at::Tensor score_tensor = call.Floats(0).contiguous();
  const at::Tensor target_tensor = call.Floats(1).expand(score_tensor.sizes()).contiguous();
  const at::Tensor out = score_tensor.new_empty(score_tensor.sizes());
  const float* scores = Data(score_tensor);
  const float* targets = Data(target_tensor);
  float* losses = Data(out);
  ParallelRanges(out.numel(), 128, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const double x = scores[i];
      const double linear = x * ((x > 0 ? 1.0 : 0.0) - targets[i]);
      losses[i] = static_cast<float>(linear + Log(1 + Exp(-std::abs(x))));
    }
  });
  call.Return({Reduced(out, call.Int(4), static_cast<double>(out.numel()))});
}

// The checked arguments that nll_loss_forward and nll_loss_backward share, from `self` on.
struct Likelihood {
  Likelihood(const OpCall& call, int self)
      : log_probabilities(call.Floats(self)),
        target_tensor(call.Tensor(self + 1).contiguous()),
        targets(target_tensor.data_ptr<int64_t>(), target_tensor.numel()),
        reduction(call.Int(self + 3)),
        ignored(call.Int(self + 4)) {
    if (call.Has(self + 2)) call.Refuse("with class weights");
    if (log_probabilities.dim() != 2) call.Refuse("without a batch dimension");
    TORCH_CHECK(target_tensor.sizes() == log_probabilities.sizes().slice(0, 1), "targets of shape ",
                target_tensor.sizes(), " do not fit scores of ", log_probabilities.sizes());
    for (const int64_t target : targets) {
      TORCH_CHECK(target == ignored || (target >= 0 && target < log_probabilities.size(1)),
                  "target ", target, " is not one of the ", log_probabilities.size(1), " classes");
    }
  }

  double Count() const {
    return static_cast<double>(std::ssize(targets) - std::ranges::count(targets, ignored));
  }

  at::Tensor log_probabilities;
  at::Tensor target_tensor;
  std::span<const int64_t> targets;
  int64_t reduction;
  int64_t ignored;
};

void NllLoss(OpCall& call) {
  const Likelihood in(call, 0);
  const auto scores = in.log_probabilities.accessor<float, 2>();
  const at::Tensor out = in.log_probabilities.new_empty({std::ssize(in.targets)});
  const std::span<float> losses = Values(out);
  for (int64_t row = 0; row < std::ssize(losses); ++row) {
    losses[row] = in.targets[row] == in.ignored ? 0 : -scores[row][in.targets[row]];
  }
  call.Return({Reduced(out, in.reduction, in.Count()), out.new_full({}, in.Count())});
}

void NllLossBackward(OpCall& call) {
  const Likelihood in(call, 1);
  const at::Tensor grad = call.Floats(0).expand({std::ssize(in.targets)});
  const auto grads = grad.accessor<float, 1>();
  const auto divisor = static_cast<float>(in.reduction == at::Reduction::Mean ? in.Count() : 1);
  const at::Tensor out = grad.new_zeros(in.log_probabilities.sizes());
  auto outs = out.accessor<float, 2>();
  for (int64_t row = 0; row < std::ssize(in.targets); ++row) {
    if (in.targets[row] != in.ignored) outs[row][in.targets[row]] = -grads[row] / divisor;
  }
  call.Return({out});
}

// Each row of the table adds up its terms in the order of the lookups.
void EmbeddingBackward(OpCall& call) {
  if (call.Bool(4)) call.Refuse("with scale_grad_by_freq");
  const at::Tensor grad = call.Floats(0).contiguous();
  const at::Tensor index_tensor = call.Tensor(1).to(at::kLong).contiguous();
  const std::span<const int64_t> indices(index_tensor.data_ptr<int64_t>(), index_tensor.numel());
  const int64_t rows = call.Int(2);
  const int64_t padding = call.Int(3);
  const int64_t width = grad.size(-1);
  const at::Tensor out = grad.new_empty({rows, width});
  const float* terms = Data(grad);
  float* sums = Data(out);
  ParallelRanges(rows, width, [&](int64_t begin, int64_t end) {
    std::fill(sums + (begin * width), sums + (end * width), 0.0F);
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] < begin || indices[i] >= end || indices[i] == padding) continue;
      float* sum = sums + (indices[i] * width);
      ActiveRoutines().add(width, sum, terms + (i * width), sum);
    }
  });
  call.Return({out});
}

const bool kRegistered = RegisterPortableOps({
    {"binary_cross_entropy_with_logits", BinaryCrossEntropy},
    {"embedding_dense_backward", EmbeddingBackward},
    {"mean", Reduce<false, true>},
    {"mean.dim", Reduce<true, true>},
    {"nll_loss_backward", NllLossBackward},
    {"nll_loss_forward", NllLoss},
    {"sum", Reduce<false, false>},
    {"sum.dim_IntList", Reduce<true, false>},
});

}  // namespace
}  // namespace verbatim::numerics

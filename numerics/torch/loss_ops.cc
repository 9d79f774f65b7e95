// Losses.
#include <ATen/TensorOperators.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/nll_loss_backward.h>
#include <ATen/ops/nll_loss_forward.h>

#include <cstdint>
#include <span>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

// Applies a loss's `reduction` to its terms, of which `count` enter a mean.
at::Tensor Reduced(const at::Tensor& losses, int64_t reduction, double count) {
  if (reduction == at::Reduction::None) return losses;
  at::Tensor loss = EmptyFloats({}, losses);
  KernelsFor(losses).SumRows(1, losses.numel(), Data(losses.contiguous()),
                             reduction == at::Reduction::Mean ? count : 1, Data(loss));
  return loss;
}

at::Tensor Reduced(const at::Tensor& losses, int64_t reduction) {
  return Reduced(losses, reduction, static_cast<double>(losses.numel()));
}

// The gradient that comes to a loss, times the slopes of its terms.
at::Tensor Chained(const at::Tensor& grad, const at::Tensor& slopes, int64_t reduction) {
  return slopes * (reduction == at::Reduction::Mean ? grad / slopes.numel() : grad);
}

// Its gradient is LibTorch's formula, in sigmoid and exact ops.
void CrossEntropyOfLogits(OpCall& call) {
  const at::Tensor score_tensor = call.Floats(0).contiguous();
  const auto spread = [&](int argument) {
    return call.Has(argument) ? call.Floats(argument).expand(score_tensor.sizes()).contiguous()
                              : at::Tensor();
  };
  const at::Tensor target_tensor = spread(1);
  const at::Tensor positive_tensor = spread(3);
  const at::Tensor out = score_tensor.new_empty(score_tensor.sizes());
  KernelsFor(out).Map({Formula::kCrossEntropyOfLogits, out.numel(), Data(out), Data(score_tensor),
                       Data(target_tensor), call.Has(3) ? Data(positive_tensor) : nullptr});
  call.Return({Reduced(call.Has(2) ? out * call.Floats(2) : out, call.Int(4))});
}

void CrossEntropyOfProbabilities(OpCall& call) {
  const at::Tensor& p = call.Floats(0);
  const at::Tensor& target = call.Floats(1);
  const at::Tensor losses =
      ((target - 1) * (-p).log1p().clamp_min(-100)) - (target * p.log().clamp_min(-100));
  call.Return({Reduced(call.Has(2) ? losses * call.Floats(2) : losses, call.Int(3))});
}

void CrossEntropyOfProbabilitiesBackward(OpCall& call) {
  const at::Tensor& p = call.Floats(1);
  const at::Tensor slopes = (p - call.Floats(2)) / (p * (1 - p)).clamp_min(1e-12);
  call.Return(
      {Chained(call.Floats(0), call.Has(3) ? slopes * call.Floats(3) : slopes, call.Int(4))});
}

// The checked arguments that nll_loss_forward and nll_loss_backward share, from `self` on.
struct LikelihoodArguments {
  LikelihoodArguments(const OpCall& call, int self)
      : log_probabilities(call.Floats(self)),
        targets(call.Tensor(self + 1).cpu().contiguous()),
        class_weights(call.Has(self + 2) ? call.Floats(self + 2).contiguous() : at::Tensor()),
        reduction(call.Int(self + 3)) {
    if (log_probabilities.dim() != 2) call.Refuse("without a batch dimension");
    const int64_t classes = log_probabilities.size(1);
    TORCH_CHECK(targets.sizes() == log_probabilities.sizes().slice(0, 1), "targets of shape ",
                targets.sizes(), " do not fit scores of ", log_probabilities.sizes());
    TORCH_CHECK(!class_weights.defined() || class_weights.numel() == classes, "there must be ",
                classes, " class weights");
    const at::Tensor on_host = class_weights.defined() ? class_weights.cpu() : class_weights;
    likelihood = {targets.numel(), classes, targets.data_ptr<int64_t>(),
                  on_host.defined() ? Data(on_host) : nullptr, call.Int(self + 4)};
    for (const int64_t target : std::span(likelihood.targets, likelihood.rows)) {
      if (target == likelihood.ignored) continue;
      TORCH_CHECK(target >= 0 && target < classes, "target ", target, " is not one of the ",
                  classes, " classes");
      count += likelihood.Weight(target);
    }
    if (class_weights.defined()) likelihood.class_weights = Data(class_weights);
  }

  at::Tensor log_probabilities;
  at::Tensor targets;
  at::Tensor class_weights;
  int64_t reduction;
  Likelihood likelihood = {};
  double count = 0;
};

void NllLoss(OpCall& call) {
  const LikelihoodArguments in(call, 0);
  const at::Tensor out = in.log_probabilities.new_empty({in.likelihood.rows});
  KernelsFor(out).NllLoss(in.likelihood, Data(Contiguous(in.log_probabilities)), Data(out));
  call.Return({Reduced(out, in.reduction, in.count), out.new_full({}, in.count)});
}

void NllLossBackward(OpCall& call) {
  const LikelihoodArguments in(call, 1);
  const at::Tensor grad = Contiguous(call.Floats(0).expand({in.likelihood.rows}));
  const auto divisor = static_cast<float>(in.reduction == at::Reduction::Mean ? in.count : 1);
  const at::Tensor out = grad.new_empty(in.log_probabilities.sizes());
  KernelsFor(out).Zero(Values(out));
  KernelsFor(out).NllLossBackward(in.likelihood, Data(grad), divisor, Data(out));
  call.Return({out});
}

std::optional<at::Tensor> Optional(const OpCall& call, int argument) {
  return call.Has(argument) ? std::optional(call.Tensor(argument)) : std::nullopt;
}

// Each pixel is an example.
void PixelNllLoss(OpCall& call) {
  const auto [loss, count] =
      at::nll_loss_forward(call.Floats(0).movedim(1, -1).flatten(0, -2), call.Tensor(1).flatten(),
                           Optional(call, 2), call.Int(3), call.Int(4));
  call.Return({loss.dim() == 0 ? loss : loss.view(call.Tensor(1).sizes()), count});
}

void PixelNllLossBackward(OpCall& call) {
  const at::Tensor scores = call.Floats(1).movedim(1, -1);
  const at::Tensor grad = at::nll_loss_backward(call.Floats(0).flatten(), scores.flatten(0, -2),
                                                call.Tensor(2).flatten(), Optional(call, 3),
                                                call.Int(4), call.Int(5), call.Tensor(6));
  call.Return({grad.view(scores.sizes()).movedim(-1, 1)});
}

void SquaredError(OpCall& call) {
  call.Return({Reduced((call.Floats(0) - call.Floats(1)).square(), call.Int(2))});
}

void SquaredErrorBackward(OpCall& call) {
  call.Return({Chained(call.Floats(0) * 2, call.Floats(1) - call.Floats(2), call.Int(3))});
}

// The smooth L1 loss is Huber's, divided by the width of its round part.
template <bool kDivides>
void Huber(OpCall& call) {
  const double width = call.Number(3);
  const at::Tensor error = (call.Floats(0) - call.Floats(1)).abs();
  const at::Tensor round = error.clamp_max(width);
  const at::Tensor losses = round * (error - (round / 2));
  call.Return({Reduced(kDivides ? losses / width : losses, call.Int(2))});
}

template <bool kDivides>
void HuberBackward(OpCall& call) {
  const double width = call.Number(4);
  const at::Tensor slopes = (call.Floats(1) - call.Floats(2)).clamp(-width, width);
  call.Return({Chained(call.Floats(0), kDivides ? slopes / width : slopes, call.Int(3))});
}

// x log y, and 0 where x is 0. The Kullback-Leibler loss is written with it.
void XLogY(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  call.Return({(x * call.Floats(1).log()).masked_fill(x == 0, 0)});
}

const bool kKernels = RegisterOpsForAnyDevice({
    {"binary_cross_entropy_with_logits", CrossEntropyOfLogits},
    {"nll_loss_backward", NllLossBackward},
    {"nll_loss_forward", NllLoss},
});

const bool kDefinitions = RegisterDefinedOps({
    {"binary_cross_entropy", CrossEntropyOfProbabilities},
    {"binary_cross_entropy_backward", CrossEntropyOfProbabilitiesBackward},
    {"huber_loss", Huber<false>},
    {"huber_loss_backward", HuberBackward<false>},
    {"mse_loss", SquaredError},
    {"mse_loss_backward", SquaredErrorBackward},
    {"nll_loss2d_backward", PixelNllLossBackward},
    {"nll_loss2d_forward", PixelNllLoss},
    {"smooth_l1_loss", Huber<true>},
    {"smooth_l1_loss_backward", HuberBackward<true>},
    {"xlogy.Tensor", XLogY},
});

}  // namespace
}  // namespace verbatim::numerics

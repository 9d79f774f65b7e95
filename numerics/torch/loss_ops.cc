// Losses.
#include <ATen/TensorOperators.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/nll_loss_backward.h>
#include <ATen/ops/nll_loss_forward.h>

#include <cstdint>
#include <span>

#include "numerics/torch/layout.h"
#include "numerics/torch/reduced.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// The gradient that comes to a loss, times the slopes of its terms.
at::Tensor Chained(const at::Tensor& grad, const at::Tensor& slopes, int64_t reduction) {
  return slopes * (reduction == at::Reduction::Mean ? grad / slopes.numel() : grad);
}

// Its gradient is in logits_gradient.cc.
at::Tensor CrossEntropyOfLogits(const Floats& logits, const Floats& target,
                                const OptionalFloats& weight, const OptionalFloats& positive_weight,
                                int64_t reduction) {
  const at::Tensor scores = logits.contiguous();
  const auto spread = [&](const at::Tensor& given) {
    return given.defined() ? given.expand(scores.sizes()).contiguous() : given;
  };
  const at::Tensor targets = spread(target);
  const at::Tensor positive = spread(positive_weight);
  const at::Tensor out = scores.new_empty(scores.sizes());
  KernelsFor(out).Map({Formula::kCrossEntropyOfLogits, out.numel(), Data(out), Data(scores),
                       Data(targets), positive.defined() ? Data(positive) : nullptr});
  return Reduced(weight.defined() ? out * weight : out, reduction);
}

at::Tensor CrossEntropyOfProbabilities(const Reals& p, const Reals& target,
                                       const at::Tensor& weight, int64_t reduction) {
  const at::Tensor losses =
      ((target - 1) * (-p).log1p().clamp_min(-100)) - (target * p.log().clamp_min(-100));
  return Reduced(weight.defined() ? losses * weight : losses, reduction);
}

at::Tensor CrossEntropyOfProbabilitiesBackward(const Reals& grad, const Reals& p,
                                               const Reals& target, const at::Tensor& weight,
                                               int64_t reduction) {
  const at::Tensor slopes = (p - target) / (p * (1 - p)).clamp_min(1e-12);
  return Chained(grad, weight.defined() ? slopes * weight : slopes, reduction);
}

// The checked arguments that nll_loss_forward and nll_loss_backward share.
struct LikelihoodArguments {
  LikelihoodArguments(const Floats& log_probabilities, const at::Tensor& labels,
                      const OptionalFloats& weight, int64_t ignored)
      : targets(labels.cpu().contiguous()),
        class_weights(weight.defined() ? weight.contiguous() : at::Tensor()) {
    if (log_probabilities.dim() != 2) Refuse("without a batch dimension");
    const int64_t classes = log_probabilities.size(1);
    TORCH_CHECK(targets.sizes() == log_probabilities.sizes().slice(0, 1), "targets of shape ",
                targets.sizes(), " do not fit scores of ", log_probabilities.sizes());
    TORCH_CHECK(!class_weights.defined() || class_weights.numel() == classes, "there must be ",
                classes, " class weights");
    const at::Tensor on_host = class_weights.defined() ? class_weights.cpu() : class_weights;
    likelihood = {targets.numel(), classes, targets.data_ptr<int64_t>(),
                  on_host.defined() ? Data(on_host) : nullptr, ignored};
    for (const int64_t target : std::span(likelihood.targets, likelihood.rows)) {
      if (target == likelihood.ignored) continue;
      TORCH_CHECK(target >= 0 && target < classes, "target ", target, " is not one of the ",
                  classes, " classes");
      count += likelihood.Weight(target);
    }
    if (class_weights.defined()) likelihood.class_weights = Data(class_weights);
  }

  at::Tensor targets;
  at::Tensor class_weights;
  Likelihood likelihood = {};
  double count = 0;
};

std::array<at::Tensor, 2> NllLoss(const Floats& x, const at::Tensor& labels,
                                  const OptionalFloats& weight, int64_t reduction,
                                  int64_t ignored) {
  const LikelihoodArguments in(x, labels, weight, ignored);
  const at::Tensor out = x.new_empty({in.likelihood.rows});
  KernelsFor(out).NllLoss(in.likelihood, Data(Contiguous(x)), Data(out));
  return {Reduced(out, reduction, in.count), out.new_full({}, in.count)};
}

at::Tensor NllLossBackward(const Floats& given, const Floats& x, const at::Tensor& labels,
                           const OptionalFloats& weight, int64_t reduction, int64_t ignored) {
  const LikelihoodArguments in(x, labels, weight, ignored);
  const at::Tensor grad = Contiguous(given.expand({in.likelihood.rows}));
  const auto divisor = static_cast<float>(reduction == at::Reduction::Mean ? in.count : 1);
  at::Tensor out = grad.new_empty(x.sizes());
  KernelsFor(out).Zero(Values(out));
  KernelsFor(out).NllLossBackward(in.likelihood, Data(grad), divisor, Data(out));
  return out;
}

// Each pixel is an example.
std::array<at::Tensor, 2> PixelNllLoss(const Reals& x, const at::Tensor& labels,
                                       const std::optional<at::Tensor>& weight, int64_t reduction,
                                       int64_t ignored) {
  TORCH_CHECK(x.dim() == 4 && labels.sizes() == at::IntArrayRef({x.size(0), x.size(2), x.size(3)}),
              "targets of shape ", labels.sizes(), " do not fit scores of ", x.sizes());
  const auto [loss, count] = at::nll_loss_forward(x.movedim(1, -1).flatten(0, -2), labels.flatten(),
                                                  weight, reduction, ignored);
  return {loss.dim() == 0 ? loss : loss.view(labels.sizes()), count};
}

at::Tensor PixelNllLossBackward(const Reals& grad, const Reals& x, const at::Tensor& labels,
                                const std::optional<at::Tensor>& weight, int64_t reduction,
                                int64_t ignored, const at::Tensor& count) {
  const at::Tensor scores = x.movedim(1, -1);
  return at::nll_loss_backward(grad.flatten(), scores.flatten(0, -2), labels.flatten(), weight,
                               reduction, ignored, count)
      .view(scores.sizes())
      .movedim(-1, 1);
}

at::Tensor SquaredError(const Reals& x, const Reals& target, int64_t reduction) {
  return Reduced((x - target).square(), reduction);
}
at::Tensor SquaredErrorBackward(const Reals& grad, const Reals& x, const Reals& target,
                                int64_t reduction) {
  return Chained(grad * 2, x - target, reduction);
}

// The smooth L1 loss is Huber's, divided by the width of its round part.
template <bool kDivides>
at::Tensor Huber(const Reals& x, const Reals& target, int64_t reduction, double width) {
  const at::Tensor error = (x - target).abs();
  if (kDivides && width == 0) return Reduced(error, reduction);
  const at::Tensor round = error.clamp_max(width);
  const at::Tensor losses = round * (error - (round / 2));
  return Reduced(kDivides ? losses / width : losses, reduction);
}

template <bool kDivides>
at::Tensor HuberBackward(const Reals& grad, const Reals& x, const Reals& target, int64_t reduction,
                         double width) {
  if (kDivides && width == 0) return Chained(grad, (x - target).sign(), reduction);
  const at::Tensor slopes = (x - target).clamp(-width, width);
  return Chained(grad, kDivides ? slopes / width : slopes, reduction);
}

// x log y, and 0 where x is 0. The Kullback-Leibler loss is written with it.
at::Tensor XLogY(const Floats& x, const Floats& y) { return (x * y.log()).masked_fill(x == 0, 0); }

const bool kLossKernels = RegisterOpsForAnyDevice({
    {"binary_cross_entropy_with_logits", Typed<CrossEntropyOfLogits>},
    {"nll_loss_backward", Typed<NllLossBackward>},
    {"nll_loss_forward", Typed<NllLoss>},
});

const bool kLossDefinitions = RegisterDefinedOps({
    {"binary_cross_entropy", Typed<CrossEntropyOfProbabilities>},
    {"binary_cross_entropy_backward", Typed<CrossEntropyOfProbabilitiesBackward>},
    {"huber_loss", Typed<Huber<false>>},
    {"huber_loss_backward", Typed<HuberBackward<false>>},
    {"mse_loss", Typed<SquaredError>},
    {"mse_loss_backward", Typed<SquaredErrorBackward>},
    {"nll_loss2d_backward", Typed<PixelNllLossBackward>},
    {"nll_loss2d_forward", Typed<PixelNllLoss>},
    {"smooth_l1_loss", Typed<Huber<true>>},
    {"smooth_l1_loss_backward", Typed<HuberBackward<true>>},
    {"xlogy.Tensor", Typed<XLogY>},
});

}  // namespace
}  // namespace verbatim::numerics

// Losses.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "numerics/functions.h"
#include "numerics/parallel.h"
#include "numerics/torch/general/tools.h"
#include "numerics/torch/reduced.h"

namespace verbatim::numerics::general {
namespace {

Tensor CrossEntropyOfLogits(In x, In target, In weight, In positive_weight, int64_t reduction) {
  const Tensor curved = -at::log_sigmoid(x);
  const Tensor losses =
      ((1 - target) * x) +
      (positive_weight.defined() ? curved * (1 + ((positive_weight - 1) * target)) : curved);
  return Reduced(weight.defined() ? losses * weight : losses, reduction);
}

// For each example, its class as a column, and its weight, which is 0 if it is ignored.
Results<2> ClassesAndWeights(In x, In labels, In weight, int64_t ignored) {
  TORCH_CHECK(IsWhole(labels), "targets must be integers");
  TORCH_CHECK(!weight.defined() || weight.numel() == at::atleast_1d(x).size(-1),
              "each class needs one weight");
  const Tensor counted = (labels != ignored).view({-1, 1});
  const Tensor classes = labels.reshape({-1, 1}).to(at::kLong) * counted;
  return {classes, weight.defined() ? weight.take(classes) * counted : counted.to(x.scalar_type())};
}

Results<2> NllLoss(In x, In labels, In weight, int64_t reduction, int64_t ignored) {
  const auto [classes, weights] = ClassesAndWeights(x, labels, weight, ignored);
  const Tensor rows = at::atleast_2d(x);
  TORCH_CHECK(rows.dim() == 2 && rows.size(0) == classes.size(0), "targets of shape ",
              labels.sizes(), " do not fit scores of ", x.sizes());
  const Tensor losses =
      (-rows.gather(1, classes) * weights).masked_fill(labels.reshape({-1, 1}) == ignored, 0);
  const Tensor total = weights.sum();
  return {Reduced(losses.view(x.sizes().slice(0, x.dim() - 1)), reduction, total.item<double>()),
          total};
}

Tensor NllLossBackward(In grad, In x, In labels, In weight, int64_t reduction, int64_t ignored,
                       In total) {
  const auto [classes, weights] = ClassesAndWeights(x, labels, weight, ignored);
  const Tensor slopes =
      -weights * (reduction == at::Reduction::Mean ? grad / total : grad.reshape({-1, 1}));
  return at::zeros_like(at::atleast_2d(x))
      .scatter(1, classes, slopes.masked_fill(labels.reshape({-1, 1}) == ignored, 0))
      .reshape(x.sizes());
}

// As Reduced, but autograd can follow it.
Tensor ReducedInOps(In losses, int64_t reduction) {
  return reduction == at::Reduction::None   ? losses
         : reduction == at::Reduction::Mean ? losses.mean()
                                            : losses.sum();
}

Tensor MultiMargin(In x, In labels, double power, double margin, In weight, int64_t reduction) {
  TORCH_CHECK(power == 1 || power == 2, "p must be 1 or 2");
  const Tensor rows = at::atleast_2d(x);
  const auto [classes, weights] = ClassesAndWeights(x, labels, weight, INT64_MIN);
  const Tensor gaps = (margin - rows.gather(1, classes) + rows).relu().scatter(1, classes, 0);
  return ReducedInOps((gaps.pow(power) * weights).mean(1).view(labels.sizes()), reduction);
}

Tensor MultiMarginBackward(In grad, In x, In labels, double power, double margin, In weight,
                           int64_t reduction) {
  return Gradients(grad, {x, labels, weight}, 1, [&](List in) {
    return MultiMargin(in[0], in[1], power, margin, in[2], reduction);
  })[0];
}

// An example's classes end at the first negative one.
Results<2> MultilabelMargin(In x, In labels, int64_t reduction) {
  const Tensor rows = at::atleast_2d(x);
  TORCH_CHECK(labels.sizes() == x.sizes(), "targets of shape ", labels.sizes(),
              " do not fit scores of ", x.sizes());
  const Tensor all_listed = (at::atleast_2d(labels) >= 0).cumprod(1);
  const auto most = all_listed.any(0).sum().item<int64_t>();
  const Tensor listed = all_listed.narrow(1, 0, most);
  const Tensor classes = at::atleast_2d(labels).narrow(1, 0, most) * listed;
  const Tensor is_target = at::zeros_like(all_listed).scatter_add(1, classes, listed) > 0;
  const Tensor gaps = (1 - rows.gather(1, classes).unsqueeze(2) + rows.unsqueeze(1)).relu();
  const Tensor losses =
      gaps.masked_fill((listed == 0).unsqueeze(2).logical_or(is_target.unsqueeze(1)), 0)
          .sum(1)
          .mean(1);
  return {ReducedInOps(x.dim() < 2 ? losses[0] : losses, reduction),
          is_target.view(labels.sizes()).to(x.scalar_type())};
}

Tensor MultilabelMarginBackward(In grad, In x, In labels, int64_t reduction) {
  return Gradients(grad, {x, labels}, 1,
                   [&](List in) { return MultilabelMargin(in[0], in[1], reduction)[0]; })[0];
}

// Connectionist temporal classification (Graves and others, 2006), in double and in logarithms.
class Ctc {
 public:
  Ctc(In log_probabilities, In targets, Ints frames, const Ints& lengths, int64_t blank)
      : scores_(HostDoubles(log_probabilities.transpose(0, 1))), frames_(std::move(frames)) {
    TORCH_CHECK(scores_.dim() == 3 && std::ssize(frames_) == scores_.size(0) &&
                    lengths.size() == frames_.size(),
                "each example needs an input length and a target length");
    const Tensor all = targets.to(at::kCPU, at::kLong);
    for (int64_t i = 0, first = 0; i < scores_.size(0); first += lengths[i++]) {
      const Tensor own =
          all.dim() == 1 ? all.narrow(0, first, lengths[i]) : all[i].narrow(0, 0, lengths[i]);
      Ints& states = states_.emplace_back((2 * lengths[i]) + 1, blank);
      for (int64_t k = 0; k < lengths[i]; ++k) states[(2 * k) + 1] = own.accessor<int64_t, 1>()[k];
      TORCH_CHECK(frames_[i] >= 0 && frames_[i] <= scores_.size(1), "input length ", frames_[i],
                  " is out of range");
      TORCH_CHECK(std::ranges::min(states) >= 0 && std::ranges::max(states) < scores_.size(2),
                  "a target or the blank is no class");
    }
  }

  // Each example's loss. `slopes` gets LibTorch's gradient, which is that of the scores before a
  // log-softmax.
  Tensor Losses(Tensor* slopes) const {
    const Tensor losses = at::empty({scores_.size(0)}, at::kDouble);
    if (slopes != nullptr) *slopes = at::zeros_like(scores_);
    const int64_t each = scores_.size(1) * scores_.size(2);
    ParallelRanges(scores_.size(0), 32 * each, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        Doubles(losses)[i] = Loss(i, Doubles(scores_) + (i * each),
                                  slopes == nullptr ? nullptr : Doubles(*slopes) + (i * each));
    });
    return losses;
  }

 private:
  // [frame + 1, state]: of all paths that are in a state at a frame, from the start or from the
  // end.
  std::vector<double> Paths(int64_t example, const double* scores, bool backwards) const {
    const int64_t frames = frames_[example];
    const int64_t count = std::ssize(states_[example]);
    const auto label = [&](int64_t s) { return states_[example][backwards ? count - 1 - s : s]; };
    std::vector<double> paths((frames + 1) * count, -INFINITY);
    paths[0] = 0;
    for (int64_t t = 0; t < frames; ++t) {
      const double* before = &paths[t * count];
      for (int64_t s = 0; s < count; ++s) {
        double sum = s > 0 ? math::LogAddExp(before[s], before[s - 1]) : before[s];
        if (s > 1 && label(s) != label(s - 2)) sum = math::LogAddExp(sum, before[s - 2]);
        paths[((t + 1) * count) + s] =
            sum + scores[((backwards ? frames - 1 - t : t) * scores_.size(2)) + label(s)];
      }
    }
    return paths;
  }

  double Loss(int64_t example, const double* scores, double* slopes) const {
    const Ints& states = states_[example];
    const int64_t count = std::ssize(states);
    const std::vector<double> ahead = Paths(example, scores, false);
    const double loss =
        -(count == 1 ? ahead.back() : math::LogAddExp(ahead.back(), ahead.end()[-2]));
    if (slopes == nullptr) return loss;
    const std::vector<double> behind = Paths(example, scores, true);
    const int64_t classes = scores_.size(2);
    for (int64_t t = 0; t < frames_[example]; ++t, scores += classes, slopes += classes) {
      for (int64_t c = 0; c < classes; ++c)
        slopes[c] = std::isinf(loss) ? NAN : math::Exp(scores[c]);
      for (int64_t s = 0; s < count; ++s) {
        const double through = ahead[((t + 1) * count) + s] + behind.end()[-(t * count) - s - 1];
        if (!std::isinf(through))
          slopes[states[s]] -= math::Exp(through - scores[states[s]] + loss);
      }
    }
    return loss;
  }

  Tensor scores_;  // [example, frame, class]
  Ints frames_;
  std::vector<Ints> states_;  // The targets, with blanks around each.
};

// The second result is LibTorch's table of paths, which our backward pass does not need.
Results<2> CtcLoss(In x, In targets, const Ints& frames, const Ints& lengths, int64_t blank) {
  return {Like(Ctc(x, targets, frames, lengths, blank).Losses(nullptr), x), x.new_empty({0})};
}

Tensor CtcLossBackward(In grad, In x, In targets, const Ints& frames, const Ints& lengths,
                       In losses, Unused /*paths*/, int64_t blank, bool zero_infinity) {
  Tensor slopes;
  Ctc(x, targets, frames, lengths, blank).Losses(&slopes);
  const Tensor scaled = Like(slopes.transpose(0, 1), x) * grad.unsqueeze(1);
  return zero_infinity ? scaled.masked_fill(losses.isinf().unsqueeze(1), 0) : scaled;
}

const bool kLosses = RegisterGeneralOps({
    {"_ctc_loss.*", Typed<CtcLoss>},
    {"_ctc_loss_backward.*", Typed<CtcLossBackward>},
    {"binary_cross_entropy_with_logits", Typed<CrossEntropyOfLogits>},
    {"multi_margin_loss", Typed<MultiMargin>},
    {"multi_margin_loss_backward", Typed<MultiMarginBackward>},
    {"multilabel_margin_loss_backward", Typed<MultilabelMarginBackward>},
    {"multilabel_margin_loss_forward", Typed<MultilabelMargin>},
    {"nll_loss_backward", Typed<NllLossBackward>},
    {"nll_loss_forward", Typed<NllLoss>},
});

}  // namespace

}  // namespace verbatim::numerics::general

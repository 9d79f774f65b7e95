// Formulas in the ops that round once, such as sums with a factor, and simple activations.
#include <cmath>
#include <cstdint>
#include <optional>

#include "numerics/functions.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

// No product is fused into a sum.
template <bool kAdds>
Tensor SumScaled(In a, In b, Number alpha) {
  const at::ScalarType type = CommonType({a, b});
  const Tensor scaled = b.to(type) * alpha;
  TORCH_CHECK(scaled.scalar_type() == type, "for integral tensors, alpha must be an integer");
  return kAdds ? a.to(type) + scaled : a.to(type) - scaled;
}

Tensor SubtractFrom(In a, In b, Number alpha) { return SumScaled<false>(b, a, alpha); }

// From the nearer end, so that weights of 0 and 1 are exact.
Tensor LerpByTensor(In from, In to, In weight) {
  const Tensor step = to - from;
  return at::where(weight.abs() < 0.5, from + (step * weight), to - (step * (1 - weight)));
}

Tensor Lerp(In from, In to, double weight) {
  return std::abs(weight) < 0.5 ? from + (to - from).mul_(weight)
                                : to - (to - from).mul_(1 - weight);
}

Tensor RoundDecimals(In x, int64_t decimals) {
  const double unit = math::Pow(10, static_cast<double>(std::abs(decimals)));
  if (IsWhole(x)) Refuse("of integers");
  return decimals < 0 ? (x / unit).round() * unit : (x * unit).round() / unit;
}

Tensor Logit(In x, std::optional<double> epsilon) {
  const Tensor p =
      epsilon >= 0 ? at::where(x < *epsilon, *epsilon, Real(x).clamp_max(1 - *epsilon)) : Real(x);
  return (p / (1 - p)).log();
}

Tensor LogitBackward(In grad, In x, std::optional<double> epsilon) {
  const double low = epsilon >= 0 ? *epsilon : 0;
  return (grad / (x * (1 - x)))
      .masked_fill((x < low).logical_or(x > 1 - low), epsilon >= 0 ? 0 : NAN);
}

Tensor ShrinkBackward(In grad, In x, double width) { return grad.masked_fill(x.abs() <= width, 0); }

Tensor Cross(In a, In b, int64_t dim) {
  TORCH_CHECK(a.dim() == b.dim() && a.size(dim) == 3 && b.size(dim) == 3,
              "a cross product needs vectors of 3");
  return (a.roll(-1, dim) * b.roll(1, dim)) - (a.roll(1, dim) * b.roll(-1, dim));
}

const bool kArithmetic = RegisterGeneralOps({
    {"add.*", Typed<SumScaled<true>>},
    Op("addcdiv", [](In a, In b, In c, Number value) { return a + (b * value / c); }),
    Op("addcmul", [](In a, In b, In c, Number value) { return a + (b * value * c); }),
    Op("hardshrink", [](In x, double width) { return x.masked_fill(x.abs() <= width, 0); }),
    {"hardshrink_backward", Typed<ShrinkBackward>},
    Op("hardtanh",
       [](In x, Number low, Number high) { return x.clamp(low, high).to(x.scalar_type()); }),
    Op("hardtanh_backward",
       [](In grad, In x, Number low, Number high) {
         return grad.masked_fill((x <= low).logical_or(x >= high), 0);
       }),
    {"lerp.Scalar", Typed<Lerp>},
    {"lerp.Tensor", Typed<LerpByTensor>},
    {"linalg_cross", Typed<Cross>},
    {"logit", Typed<Logit>},
    {"logit_backward", Typed<LogitBackward>},
    Op("mvlgamma.out", [](In x, int64_t p) { return x.mvlgamma(p); }),
    Op("relu", [](In x) { return x.clamp_min(0); }),
    {"round.decimals", Typed<RoundDecimals>},
    {"rsub.*", Typed<SubtractFrom>},
    Op("sigmoid_backward", [](In grad, In y) { return grad * (1 - y) * y; }),
    Op("softshrink", [](In x, double width) { return x - x.clamp(-width, width); }),
    {"softshrink_backward", Typed<ShrinkBackward>},
    {"sub.*", Typed<SumScaled<false>>},
    Op("threshold",
       [](In x, Number threshold, Number value) { return x.masked_fill(x <= threshold, value); }),
    Op("threshold_backward",
       [](In grad, In x, Number threshold) { return grad.masked_fill(x <= threshold, 0); }),
});

}  // namespace

}  // namespace verbatim::numerics::general

// Elementary functions, and the activations that have a routine of their own.

#include <numbers>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

using enum Formula;

template <Formula kFormula>
at::Tensor Function(const Floats& x) {
  return MapElements(kFormula, x);
}

template <Formula kFormula>
at::Tensor Derivative(const Floats& grad, const Floats& input_or_output) {
  return MapElements(kFormula, grad, input_or_output);
}

at::Tensor ReluInPlace(const Floats& x) {
  if (!IsPlain(x) || !x.is_non_overlapping_and_dense()) return Function<kRelu>(x);
  KernelsFor(x).Map({kRelu, x.numel(), Data(x), Data(x)});
  return x;
}

at::Tensor ReluBackward(const Floats& grad, const Floats& x, double threshold) {
  if (threshold != 0) Refuse("with a threshold other than 0");
  return Derivative<kReluBackward>(grad, x);
}

at::Tensor Hardtanh(const Floats& x, double low, double high) {
  return MapElements(kClamp, x, low, high);
}
at::Tensor HardtanhBackward(const Floats& grad, const Floats& x, double low, double high) {
  return MapElements(kClampBackward, grad, x, low, high);
}

// GELU's approximation is x/2 (1 + tanh(kSlope x (1 + kCubic x^2))).
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

at::Tensor GeluTanh(const at::Tensor& x) {
  return x.mul(x).mul(kCubic).add(1).mul(x).mul(kSlope).tanh();
}

at::Tensor Gelu(const Reals& x, std::string_view approximate) {
  return approximate == "none" ? Function<kGelu>(AsFloats(x)) : GeluTanh(x).add(1).mul(x).mul(0.5);
}

at::Tensor GeluBackward(const Reals& grad, const Reals& x, std::string_view approximate) {
  if (approximate == "none") return Derivative<kGeluBackward>(AsFloats(grad), AsFloats(x));
  const at::Tensor t = GeluTanh(x);
  const at::Tensor inner_slope = x.mul(x).mul(3 * kCubic).add(1).mul(kSlope);
  return grad.mul(t.mul(t).neg().add(1).mul(inner_slope).mul(x).add(t).add(1).mul(0.5));
}

at::Tensor Pow(const Floats& x, double exponent) {
  if (exponent == 1) return x.clone();
  return exponent == 2 ? x.mul(x) : MapElements(kPower, x, exponent);
}

at::Tensor InverseRoot(const Reals& x) { return x.sqrt().reciprocal(); }
at::Tensor TanhBackward(const Reals& grad, const Reals& y) {
  return grad.mul(y.mul(y).neg().add(1));
}

const bool kFunctionKernels = RegisterOpsForAnyDevice({
    {"cos", Typed<Function<kCosine>>},
    {"exp", Typed<Function<kExp>>},
    {"expm1", Typed<Function<kExpLessOne>>},
    {"hardtanh", Typed<Hardtanh>},
    {"hardtanh_backward", Typed<HardtanhBackward>},
    {"log", Typed<Function<kLog>>},
    {"log1p", Typed<Function<kLogOnePlus>>},
    {"relu", Typed<Function<kRelu>>},
    {"relu_", Typed<ReluInPlace>},
    {"sigmoid", Typed<Function<kSigmoid>>},
    {"sigmoid_backward", Typed<Derivative<kSigmoidBackward>>},
    {"silu", Typed<Function<kSilu>>},
    {"silu_backward", Typed<Derivative<kSiluBackward>>},
    {"sin", Typed<Function<kSine>>},
    {"sqrt", Typed<Function<kRoot>>},
    {"tanh", Typed<Function<kTanh>>},
    {"threshold_backward", Typed<ReluBackward>},
});

const bool kFunctionDefinitions = RegisterDefinedOps({
    {"gelu", Typed<Gelu>},
    {"gelu_backward", Typed<GeluBackward>},
    {"pow.Tensor_Scalar", Typed<Pow>},
    {"rsqrt", Typed<InverseRoot>},
    {"tanh_backward", Typed<TanhBackward>},
});

}  // namespace
}  // namespace verbatim::numerics

// Elementary functions, and the activations that have a routine of their own.

#include <numbers>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

using enum Formula;

template <Formula kFormula>
void Function(OpCall& call) {
  call.Return({MapElements(kFormula, call.Floats(0))});
}

// The op's arguments are the gradient, and then the function's input or output.
template <Formula kFormula>
void Derivative(OpCall& call) {
  call.Return({MapElements(kFormula, call.Floats(0), call.Floats(1))});
}

void ReluBackward(OpCall& call) {
  if (call.Number(2) != 0) call.Refuse("with a threshold other than 0");
  Derivative<kReluBackward>(call);
}

void Hardtanh(OpCall& call) {
  call.Return({MapElements(kClamp, call.Floats(0), call.Number(1), call.Number(2))});
}

void HardtanhBackward(OpCall& call) {
  call.Return({MapElements(kClampBackward, call.Floats(0), call.Floats(1), call.Number(2),
                           call.Number(3))});
}

// GELU's approximation is x/2 (1 + tanh(kSlope x (1 + kCubic x^2))).
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

at::Tensor GeluTanh(const at::Tensor& x) {
  return x.mul(x).mul(kCubic).add(1).mul(x).mul(kSlope).tanh();
}

void Gelu(OpCall& call) {
  if (call.String(1) == "none") return Function<kGelu>(call);
  call.Return({GeluTanh(call.Floats(0)).add(1).mul(call.Floats(0)).mul(0.5)});
}

void GeluBackward(OpCall& call) {
  if (call.String(2) == "none") return Derivative<kGeluBackward>(call);
  const at::Tensor& x = call.Floats(1);
  const at::Tensor t = GeluTanh(x);
  const at::Tensor inner_slope = x.mul(x).mul(3 * kCubic).add(1).mul(kSlope);
  const at::Tensor slope = t.mul(t).neg().add(1).mul(inner_slope).mul(x).add(t).add(1).mul(0.5);
  call.Return({call.Floats(0).mul(slope)});
}

void Pow(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  const double exponent = call.Number(1);
  if (exponent == 1) return call.Return({x.clone()});
  if (exponent == 2) return call.Return({x.mul(x)});
  call.Return({MapElements(kPower, x, exponent)});
}

void InverseRoot(OpCall& call) { call.Return({call.Floats(0).sqrt().reciprocal()}); }

void TanhBackward(OpCall& call) {
  const at::Tensor& y = call.Floats(1);
  call.Return({call.Floats(0).mul(y.mul(y).neg().add(1))});
}

const bool kKernels = RegisterOpsForAnyDevice({
    {"cos", Function<kCosine>},
    {"exp", Function<kExp>},
    {"expm1", Function<kExpLessOne>},
    {"hardtanh", Hardtanh},
    {"hardtanh_backward", HardtanhBackward},
    {"log", Function<kLog>},
    {"log1p", Function<kLogOnePlus>},
    {"relu", Function<kRelu>},
    {"sigmoid", Function<kSigmoid>},
    {"sigmoid_backward", Derivative<kSigmoidBackward>},
    {"silu", Function<kSilu>},
    {"silu_backward", Derivative<kSiluBackward>},
    {"sin", Function<kSine>},
    {"sqrt", Function<kRoot>},
    {"tanh", Function<kTanh>},
    {"threshold_backward", ReluBackward},
});

const bool kDefinitions = RegisterDefinedOps({
    {"gelu", Gelu},
    {"gelu_backward", GeluBackward},
    {"pow.Tensor_Scalar", Pow},
    {"rsqrt", InverseRoot},
    {"tanh_backward", TanhBackward},
});

}  // namespace
}  // namespace verbatim::numerics

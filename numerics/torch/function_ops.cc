// Elementary functions, and the activations that have a routine of their own.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "numerics/elementary.h"
#include "numerics/isa/routines.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

template <auto kRoutine>
void Function(OpCall& call) {
  call.Return({MapElements(call.Floats(0), ActiveRoutines().*kRoutine)});
}

// The op's arguments are the gradient, and then the function's input or output.
template <auto kRoutine>
void Derivative(OpCall& call) {
  call.Return({MapElements(call.Floats(0), call.Floats(1), ActiveRoutines().*kRoutine)});
}

void ReluBackward(OpCall& call) {
  if (call.Number(2) != 0) call.Refuse("with a threshold other than 0");
  Derivative<&Routines::relu_backward>(call);
}

Bounds BoundsAt(const OpCall& call, int low) {
  return {static_cast<float>(call.Number(low)), static_cast<float>(call.Number(low + 1))};
}

void Hardtanh(OpCall& call) {
  const Bounds bounds = BoundsAt(call, 1);
  call.Return({MapElements(call.Floats(0), [&](int64_t n, const float* x, float* out) {
    ActiveRoutines().clamp(n, bounds, x, out);
  })});
}

void HardtanhBackward(OpCall& call) {
  const Bounds bounds = BoundsAt(call, 2);
  call.Return({MapElements(call.Floats(0), call.Floats(1),
                           [&](int64_t n, const float* grad, const float* x, float* out) {
                             ActiveRoutines().clamp_backward(n, bounds, grad, x, out);
                           })});
}

// GELU's approximation is x/2 (1 + tanh(kSlope x (1 + kCubic x^2))).
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

at::Tensor GeluTanh(const at::Tensor& x) {
  return x.mul(x).mul(kCubic).add(1).mul(x).mul(kSlope).tanh();
}

void Gelu(OpCall& call) {
  if (call.String(1) == "none") return Function<&Routines::gelu>(call);
  call.Return({GeluTanh(call.Floats(0)).add(1).mul(call.Floats(0)).mul(0.5)});
}

void GeluBackward(OpCall& call) {
  if (call.String(2) == "none") return Derivative<&Routines::gelu_backward>(call);
  const at::Tensor& x = call.Floats(1);
  const at::Tensor t = GeluTanh(x);
  const at::Tensor inner_slope = x.mul(x).mul(3 * kCubic).add(1).mul(kSlope);
  const at::Tensor slope = t.mul(t).neg().add(1).mul(inner_slope).mul(x).add(t).add(1).mul(0.5);
  call.Return({call.Floats(0).mul(slope)});
}

// Rarer functions go value by value, through the functions of host scalars.
template <typename Formula>
at::Tensor InDouble(const at::Tensor& tensor, Formula formula) {
  return MapElements(tensor, [&](int64_t n, const float* x, float* out) {
    for (int64_t i = 0; i < n; ++i) out[i] = static_cast<float>(formula(x[i]));
  });
}

template <double (*kFormula)(double)>
void HostFunction(OpCall& call) {
  call.Return({InDouble(call.Floats(0), kFormula)});
}

constexpr double kTiny = 0x1p-26;
double LogOnePlus(double x) { return std::abs(x) < kTiny ? x : Log(1 + x); }
double ExpLessOne(double x) { return std::abs(x) < kTiny ? x : Exp(x) - 1; }
double Sine(double x) { return SinPi(x * std::numbers::inv_pi); }
double Cosine(double x) { return CosPi(x * std::numbers::inv_pi); }

void Pow(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  const double exponent = call.Number(1);
  if (exponent == 1) return call.Return({x.clone()});
  if (exponent == 2) return call.Return({x.mul(x)});
  if (exponent != std::floor(exponent) || std::abs(exponent) > 0x1p31) {
    return call.Return({InDouble(x, [&](double base) { return Exp(exponent * Log(base)); })});
  }
  const auto times = static_cast<uint64_t>(std::abs(exponent));
  call.Return(
      {InDouble(x, [&](double base) { return Power(exponent < 0 ? 1 / base : base, times); })});
}

void InverseRoot(OpCall& call) { call.Return({call.Floats(0).sqrt().reciprocal()}); }

void TanhBackward(OpCall& call) {
  const at::Tensor& y = call.Floats(1);
  call.Return({call.Floats(0).mul(y.mul(y).neg().add(1))});
}

const bool kKernels = RegisterPortableOps({
    {"cos", HostFunction<Cosine>},
    {"exp", Function<&Routines::exp>},
    {"expm1", HostFunction<ExpLessOne>},
    {"hardtanh", Hardtanh},
    {"hardtanh_backward", HardtanhBackward},
    {"log", HostFunction<Log>},
    {"log1p", HostFunction<LogOnePlus>},
    {"relu", Function<&Routines::relu>},
    {"sigmoid", Function<&Routines::sigmoid>},
    {"sigmoid_backward", Derivative<&Routines::sigmoid_backward>},
    {"silu", Function<&Routines::silu>},
    {"silu_backward", Derivative<&Routines::silu_backward>},
    {"sin", HostFunction<Sine>},
    {"sqrt", Function<&Routines::root>},
    {"tanh", Function<&Routines::tanh>},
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

// Functions of each value, computed in double and rounded once.
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <vector>

#include "numerics/elementary.h"
#include "numerics/functions.h"
#include "numerics/special_functions.h"
#include "numerics/torch/dispatch.h"
#include "numerics/torch/general/tools.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics::general {
namespace {

namespace m = math;

template <typename... Values>
void ApplyFormula(OpCall& call, double (*formula)(Values...), bool whole_is_exact) {
  std::vector<Tensor> operands;
  operands.reserve(sizeof...(Values));
  for (size_t i = 0; i < sizeof...(Values); ++i)
    operands.push_back(call.Operand(static_cast<int>(i)));
  at::ScalarType type = CommonType(operands);
  if (c10::isIntegralType(type, /*includeBool=*/true)) {
    if (whole_is_exact) return call.RunStock();
    type = c10::get_default_dtype_as_scalartype();
  }
  if (c10::isReducedFloatingType(type)) call.Refuse("in half precision");
  call.Return({MapValues(operands, type, [&](int64_t /*i*/, const double* values) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return formula(values[kIndex]...);
    }(std::index_sequence_for<Values...>());
  })});
}

// The op's first arguments, tensors or numbers, are those of the formula. Integers become floats.
template <auto kFormula>
void Each(OpCall& call) {
  ApplyFormula(call, +kFormula, false);
}

// The same for an op that takes integers to integers.
template <auto kFormula>
void EachUnlessWhole(OpCall& call) {
  ApplyFormula(call, +kFormula, true);
}

double Sigmoid(double x) { return x < 0 ? m::Exp(x) / (1 + m::Exp(x)) : 1 / (1 + m::Exp(-x)); }
double NormalCdf(double x) { return m::Erfc(-x / std::numbers::sqrt2) / 2; }
double NormalDensity(double x) {
  return m::ExpOfSquare(x, -0.5) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}
double Gelu(double x) { return x * NormalCdf(x); }
double GeluBackward(double grad, double x) {
  return grad * (NormalCdf(x) + (x * NormalDensity(x)));
}
double SiluBackward(double grad, double x) { return grad * Sigmoid(x) * (1 + (x * Sigmoid(-x))); }
double Entropy(double x) { return x < 0 ? -INFINITY : x == 0 ? 0 : -x * m::Log(x); }
double LogAddExp2(double x, double y) {
  return m::LogAddExp(x * std::numbers::ln2, y * std::numbers::ln2) * std::numbers::log2e;
}

template <double (*kLog)(double)>
double TimesLog(double x, double y) {
  return x == 0 && !std::isnan(y) ? 0 : x * kLog(y);
}

template <int kOrder>
double ScaledBessel(double x) {
  return m::ScaledBesselI(kOrder, x);
}

template <int kOrder>
double Bessel(double x) {
  const double root = m::Exp(std::abs(x) / 2);
  return ScaledBessel<kOrder>(x) * root * root;
}

// With the divisor's sign. IEEE fixes every bit of fmod.
double Remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// The quotient that belongs to that remainder, which a rounded a / b may miss by one.
double FloorDivide(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  const double quotient = std::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

void Divide(OpCall& call) {
  const Tensor a = call.Operand(0);
  const Tensor b = call.Operand(1);
  if (!call.Has(2)) return call.Return({a / b});
  if (IsWhole(a) && IsWhole(b)) return call.RunStock();
  TORCH_CHECK(call.String(2) == "floor" || call.String(2) == "trunc",
              "rounding_mode must be None, 'trunc' or 'floor'");
  call.String(2) == "floor" ? Each<FloorDivide>(call) : call.Return({(a / b).trunc()});
}

// The running result stays in double.
Tensor LogCumSumExp(In x, int64_t dim) {
  const Tensor rows = HostDoubles(x.transpose(dim, -1));
  const int64_t n = x.dim() == 0 ? 1 : rows.size(-1);
  double* const values = Doubles(rows);
  for (int64_t i = 0; i < rows.numel(); ++i) {
    if (i % n > 0) values[i] = m::LogAddExp(values[i - 1], values[i]);
  }
  return Like(rows.transpose(dim, -1), x);
}

const bool kFunctions = RegisterGeneralOps({
    {"_logcumsumexp", Typed<LogCumSumExp>},
    {"acos", Each<m::Acos>},
    {"acosh", Each<m::Acosh>},
    {"angle", Each<[](double x) { return std::isnan(x) ? x
                                         : x < 0       ? std::numbers::pi
                                                       : 0; }>},
    {"asin", Each<m::Asin>},
    {"asinh", Each<m::Asinh>},
    {"atan", Each<m::Atan>},
    {"atan2", Each<m::Atan2>},
    {"atanh", Each<m::Atanh>},
    {"cos", Each<m::Cos>},
    {"cosh", Each<m::Cosh>},
    {"digamma", Each<m::Digamma>},
    {"div.Scalar_mode", Divide},
    {"div.Tensor_mode", Divide},
    {"erf", Each<m::Erf>},
    {"erfc", Each<m::Erfc>},
    {"erfinv", Each<m::ErfInverse>},
    {"exp", Each<m::Exp>},
    {"exp2", Each<m::Exp2>},
    {"expm1", Each<m::Expm1>},
    {"floor_divide.*", Each<FloorDivide>},
    {"fmod.*", Each<[](double a, double b) { return std::fmod(a, b); }>},
    {"gelu", Each<Gelu>},
    {"gelu_backward", Each<GeluBackward>},
    {"hypot", Each<m::Hypot>},
    {"i0", Each<Bessel<0>>},
    {"igamma", Each<m::LowerGamma>},
    {"igammac", Each<m::UpperGamma>},
    {"ldexp.*", Each<[](double x, double twos) { return x * m::Exp2(twos); }>},
    {"lgamma", Each<m::LogGamma>},
    {"log", Each<m::Log>},
    {"log10", Each<m::Log10>},
    {"log1p", Each<m::Log1p>},
    {"log2", Each<m::Log2>},
    {"logaddexp", Each<m::LogAddExp>},
    {"logaddexp2", Each<LogAddExp2>},
    {"logcumsumexp", Typed<LogCumSumExp>},
    {"polygamma", Each<m::Polygamma>},
    {"pow.*", EachUnlessWhole<m::Pow>},
    {"remainder.*", Each<Remainder>},
    {"rsqrt", Each<[](double x) { return 1 / std::sqrt(x); }>},
    {"sigmoid", Each<Sigmoid>},
    {"silu", Each<[](double x) { return x * Sigmoid(x); }>},
    {"silu_backward", Each<SiluBackward>},
    {"sin", Each<m::Sin>},
    {"sinc", Each<[](double x) { return x == 0 ? 1 : SinPi(x) / (std::numbers::pi * x); }>},
    {"sinh", Each<m::Sinh>},
    {"special_entr", Each<Entropy>},
    {"special_erfcx", Each<m::Erfcx>},
    {"special_i0e", Each<ScaledBessel<0>>},
    {"special_i1", Each<Bessel<1>>},
    {"special_i1e", Each<ScaledBessel<1>>},
    {"special_log_ndtr", Each<m::LogNormalCdf>},
    {"special_modified_bessel_i0", Each<Bessel<0>>},
    {"special_modified_bessel_i1", Each<Bessel<1>>},
    {"special_ndtri", Each<m::NormalQuantile>},
    {"special_xlog1py.*", Each<TimesLog<m::Log1p>>},
    {"special_zeta.*", Each<m::Zeta>},
    {"sqrt", Each<[](double x) { return std::sqrt(x); }>},
    {"tan", Each<m::Tan>},
    {"tanh", Each<m::Tanh>},
    {"xlogy.Tensor", Each<TimesLog<m::Log>>},
});

// For a base that is a number, LibTorch's gradient would take the C library's logarithm. So above
// autograd that base becomes a tensor.
class PowerOfNumber final : public c10::OperatorKernel {
 public:
  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                  std::vector<c10::IValue>* stack) const {
    OpCall call(op, keys, *stack);
    if (!PortableScope::Active() || !call.Tensor(1).requires_grad())
      return stock_.callBoxed(op, keys, stack);
    call.Return({at::pow(call.Operand(0).to(CommonType({call.Operand(0), call.Tensor(1)})),
                         call.Tensor(1))});
  }

 private:
  c10::SafeKernelFunction stock_ =
      c10::Dispatcher::singleton()
          .findSchemaOrThrow("aten::pow", "Scalar")
          .getComputedKernelForDispatchKey(c10::DispatchKey::AutogradCPU);
};

const bool kPowerOfNumber = OnFirstScope([] {
  AboveAutograd().impl("pow.Scalar",
                       torch::CppFunction::makeFromBoxedFunctor(std::make_unique<PowerOfNumber>()));
});

const bool kFunctionsOfNumbers = RegisterCompositeOps({"xlogy.*"});

}  // namespace

}  // namespace verbatim::numerics::general

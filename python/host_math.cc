#include "python/host_math.h"

#include <cfenv>
#include <cmath>
#include <concepts>

#include "numerics/functions.h"
#include "numerics/special_functions.h"

namespace verbatim::python {
namespace {

namespace math = numerics::math;

// NumPy warns by the floating-point flags, so they must speak of the result and not of its steps.
template <auto kFunction, std::floating_point Real, typename... More>
Real AsInC(Real x, More... more) {
  constexpr int kErrors = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
  const int before = std::fetestexcept(kErrors);
  const volatile auto y = static_cast<Real>(kFunction(x, more...));
  if (const int raised = std::fetestexcept(kErrors) & ~before) std::feclearexcept(raised);
  if (std::isnan(y) && !std::isnan(x) && (!std::isnan(more) && ...)) std::feraiseexcept(FE_INVALID);
  if (std::isinf(y) && std::isfinite(x) && (std::isfinite(more) && ...))
    std::feraiseexcept(x == 0 || std::abs(x) == 1 ? FE_DIVBYZERO : FE_OVERFLOW);
  return y;
}

// A step of Newton's method, which also makes the roots of cubes exact.
double Cbrt(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  if (std::abs(x) < 0x1p-900) return Cbrt(x * 0x1p300) * 0x1p-100;
  const double root = std::copysign(math::Pow(std::abs(x), 1.0 / 3), x);
  const double square = root * root;
  const double excess = std::fma(square, root, -x) + (std::fma(root, root, -square) * root);
  return root - (excess / (3 * square));
}

template <typename Real>
void SinCos(Real x, Real* sine, Real* cosine) {
  *sine = AsInC<math::Sin>(x);
  *cosine = AsInC<math::Cos>(x);
}

#ifdef __x86_64__
template <typename Real>
[[gnu::target("fma")]] Real FmaByInstruction(Real a, Real b, Real c) {
  if constexpr (std::same_as<Real, float>) return __builtin_fmaf(a, b, c);
  return __builtin_fma(a, b, c);
}
#endif

}  // namespace

#define VERBATIM_UNARY(name, function) \
  {#name, Address(AsInC<function, double>)}, { #name "f", Address(AsInC<function, float>) }
#define VERBATIM_BINARY(name, function)                \
  {#name, Address(AsInC<function, double, double>)}, { \
    #name "f", Address(AsInC<function, float, float>)  \
  }

Replacements PortableMath() {
  Replacements all = {
      VERBATIM_UNARY(exp, math::Exp),      VERBATIM_UNARY(exp2, math::Exp2),
      VERBATIM_UNARY(expm1, math::Expm1),  VERBATIM_UNARY(log, math::Log),
      VERBATIM_UNARY(log2, math::Log2),    VERBATIM_UNARY(log10, math::Log10),
      VERBATIM_UNARY(log1p, math::Log1p),  VERBATIM_UNARY(cbrt, Cbrt),
      VERBATIM_UNARY(sin, math::Sin),      VERBATIM_UNARY(cos, math::Cos),
      VERBATIM_UNARY(tan, math::Tan),      VERBATIM_UNARY(asin, math::Asin),
      VERBATIM_UNARY(acos, math::Acos),    VERBATIM_UNARY(atan, math::Atan),
      VERBATIM_UNARY(sinh, math::Sinh),    VERBATIM_UNARY(cosh, math::Cosh),
      VERBATIM_UNARY(tanh, math::Tanh),    VERBATIM_UNARY(asinh, math::Asinh),
      VERBATIM_UNARY(acosh, math::Acosh),  VERBATIM_UNARY(atanh, math::Atanh),
      VERBATIM_UNARY(erf, math::Erf),      VERBATIM_UNARY(erfc, math::Erfc),
      VERBATIM_BINARY(pow, math::Pow),     VERBATIM_BINARY(atan2, math::Atan2),
      VERBATIM_BINARY(hypot, math::Hypot), {"sincos", Address(SinCos<double>)},
      {"sincosf", Address(SinCos<float>)},
  };
#ifdef __x86_64__
  // For speed alone: with its FMA routines masked, glibc takes a hundred times as long over these.
  if (__builtin_cpu_supports("fma")) {
    all["fma"] = Address(FmaByInstruction<double>);
    all["fmaf"] = Address(FmaByInstruction<float>);
  }
#endif
  return all;
}

}  // namespace verbatim::python

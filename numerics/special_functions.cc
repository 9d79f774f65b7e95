#include "numerics/special_functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "numerics/elementary.h"
#include "numerics/functions.h"

namespace verbatim::numerics::math {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int kMostTerms = 100'000;

// B2, B4 and so on.
constexpr std::array kBernoulli = {1.0 / 6,       -1.0 / 30,      1.0 / 42, -1.0 / 30,
                                   5.0 / 66,      -691.0 / 2730,  7.0 / 6,  -3617.0 / 510,
                                   43867.0 / 798, -174611.0 / 330};

// The sum of B(2k) / weight(2k) x^(k - 1).
template <typename Weight>
double BernoulliSeries(double x, Weight weight) {
  double sum = 0;
  for (int k = kBernoulli.size(); k > 0; --k)
    sum = (sum * x) + (kBernoulli[k - 1] / weight(2.0 * k));
  return sum;
}

// first / (b(1) + a(2) / (b(2) + ...)) by Lentz's method. `terms` gives a(n) and b(n).
template <typename Terms>
double ContinuedFraction(double first, Terms terms) {
  double c = kInfinity;
  double d = 1 / terms(1).second;
  double value = first * d;
  for (int n = 2; n < kMostTerms; ++n) {
    const auto [a, b] = terms(n);
    d = 1 / (b + (a * d));
    c = b + (a / c);
    value *= c * d;
    if (!(std::abs((c * d) - 1) > 0x1p-52)) return value;
  }
  return kNan;
}

// The x with erfc(x) = q, for q up to 1/2, by Newton's method on the logarithms.
double ErfcInverse(double q) {
  if (!(q > 0)) return q == 0 ? kInfinity : kNan;
  const double target = Log(q);
  double x = std::sqrt(-target - (Log(1 - (pi * target)) / 2.5));
  for (int i = 0; i < 10; ++i) {
    const double scaled = Erfcx(x);
    const double step = (Log(scaled) - std::fma(x, x, target)) * scaled / (2 * inv_sqrtpi);
    x += step;
    if (std::abs(step) < 1e-9) break;
  }
  return x;
}

// log Gamma(2 + z) for |z| up to 1/2, by its Taylor series.
double LogGammaNearTwo(double z) {
  static const auto kCoefficients = [] {
    std::array<double, 30> c = {0, 1 - std::numbers::egamma};
    for (int k = 2; k < 30; ++k) c[k] = (k % 2 == 0 ? 1 : -1) * Zeta(k, 2) / k;
    return c;
  }();
  double sum = 0;
  for (int k = 29; k > 0; --k) sum = (sum + kCoefficients[k]) * z;
  return sum;
}

bool IsPole(double x) { return x <= 0 && x == std::floor(x); }

// The lower function if x < a + 1, else the upper one: whichever converges quickly.
double GammaTail(double a, double x) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == kInfinity))) return kNan;
  if (a == 0 || x == 0 || a == kInfinity || x == kInfinity) return a == 0 && x < 1 ? 1 : 0;
  const double front = Exp((a * Log(x)) - x - LogGamma(a));
  if (x >= a + 1) {
    return ContinuedFraction(
        front, [&](double n) { return std::pair((n - 1) * (a - n + 1), x + (2 * n) - 1 - a); });
  }
  double sum = 0;
  double term = 1 / a;
  for (int n = 1; n < kMostTerms; ++n) {
    if (sum + term == sum) return front * sum;
    sum += term;
    term *= x / (a + n);
  }
  return kNan;
}

}  // namespace

double Erf(double x) {
  if (!(std::abs(x) < 1)) return std::copysign(1 - Erfc(std::abs(x)), x);
  double series = 0;
#pragma GCC unroll 20
  for (int n = 19; n > 0; --n) series = (series + (1.0 / ((2 * n) + 1))) * (x * x) * (-1.0 / n);
  return std::copysign(2 * inv_sqrtpi * (x + (x * series)), x);
}

double Erfc(double x) { return x < 0.5 ? 1 - Erf(x) : ExpOfSquare(x, -1) * Erfcx(x); }

// The trapezoidal rule with steps of 1/2, and its correction for the pole (Matta and Reichel,
// 1971).
double Erfcx(double x) {
  if (x < 0.5) return ExpOfSquare(x, 1) * (1 - Erf(x));
  if (x > 0x1p27) return inv_sqrtpi / x;
  static const auto kWeights = [] {
    std::array<double, 14> weights = {0.5};
    for (int k = 1; k < 14; ++k) weights[k] = Exp(-0.25 * k * k);
    return weights;
  }();
  double sum = 0;
  for (int k = 13; k >= 0; --k) sum += kWeights[k] / ((0.25 * k * k) + (x * x));
  return (x * sum / pi) - (x < 2 * pi ? 2 * Exp(x * x) / Expm1(4 * pi * x) : 0);
}

double ErfInverse(double y) {
  if (!(std::abs(y) < 0.5)) return std::copysign(ErfcInverse(1 - std::abs(y)), y);
  double x = y * (1 + (pi / 12 * y * y)) / (2 * inv_sqrtpi);
  for (int i = 0; i < 2 && x != 0; ++i) {  // Halley's method.
    const double step = (Erf(x) - y) * Exp(x * x) / (2 * inv_sqrtpi);
    x -= step / (1 + (x * step));
  }
  return x;
}

double LogNormalCdf(double x) {
  return x < -1 ? Log(Erfcx(-x / sqrt2) / 2) - (x * x / 2) : Log1p(-Erfc(x / sqrt2) / 2);
}

double NormalQuantile(double p) {
  return sqrt2 * (p < 0.25 ? -ErfcInverse(2 * p) : ErfInverse((2 * p) - 1));
}

double LogGamma(double x) {
  if (IsPole(x) || std::isinf(x)) return kInfinity;
  if (x < -0.5) return Log(pi / std::abs(SinPi(x))) - LogGamma(1 - x);
  if (x < 0.5) return LogGammaNearTwo(x) - Log1p(x) - Log(std::abs(x));
  if (x < 1.5) return LogGammaNearTwo(x - 1) - Log(x);
  if (!(x < 12)) {  // Stirling's series.
    return ((x - 0.5) * (Log(x) - 1)) + ((Log(2 * pi) - 1) / 2) +
           (BernoulliSeries(1 / (x * x), [](double n) { return n * (n - 1); }) / x);
  }
  double product = 1;
  while (x > 2.5) product *= --x;
  return LogGammaNearTwo(x - 2) + Log(product);
}

double Digamma(double x) {
  if (IsPole(x)) return x == 0 ? -1 / x : kNan;
  if (x < 0) return Digamma(1 - x) - (pi * CosPi(x) / SinPi(x));
  double sum = 0;
  while (x < 10) sum += 1 / x++;
  return Log(x) - (0.5 / x) - (BernoulliSeries(1 / (x * x), [](double n) { return n; }) / (x * x)) -
         sum;
}

double Polygamma(double order, double x) {
  if (order == 0) return Digamma(x);
  double factor = -1;
  for (int k = 1; k <= std::min(order, 200.0); ++k) factor *= -k;
  return factor * Zeta(order + 1, x);
}

// By the Euler-Maclaurin formula.
double Zeta(double s, double q) {
  if (s == 1 || (s > 1 && IsPole(q))) return kInfinity;
  if (!(s > 1 && q > -0x1p20) || (q < 0 && s != std::floor(s))) return kNan;
  if (q == kInfinity) return 0;
  double sum = 0;
  for (int k = 0; k < 12 || q < 12; ++k) sum += Pow(q++, -s);
  const double last = Pow(q, -s);
  double tail = (q / (s - 1)) + 0.5;
  double factor = s / (2 * q);
  for (int k = 1; k <= std::ssize(kBernoulli); ++k) {
    tail += kBernoulli[k - 1] * factor;
    factor *= (s + (2 * k) - 1) * (s + (2 * k)) / (((2 * k) + 1) * ((2 * k) + 2) * q * q);
  }
  return last == 0 ? sum : sum + (last * tail);
}

double LowerGamma(double a, double x) { return x < a + 1 ? GammaTail(a, x) : 1 - GammaTail(a, x); }
double UpperGamma(double a, double x) { return x < a + 1 ? 1 - GammaTail(a, x) : GammaTail(a, x); }

double IncompleteBeta(double a, double b, double x) {
  const bool mirrored = x > (a + 1) / (a + b + 2);
  const double front =
      Exp((a * Log(x)) + (b * Log1p(-x)) + LogGamma(a + b) - LogGamma(a) - LogGamma(b));
  if (mirrored) {
    std::swap(a, b);
    x = 1 - x;
  }
  const double tail = ContinuedFraction(front / a, [&](int n) {
    const double m = (n - 1) / 2;  // NOLINT(bugprone-integer-division)
    const double above = n % 2 == 0 ? -(a + m) * (a + b + m) : m * (b - m);
    return std::pair(above * x / ((a + n - 2) * (a + n - 1)), 1.0);
  });
  return mirrored ? 1 - tail : tail;
}

double ScaledBesselI(int order, double x) {
  const double a = std::abs(x);
  const bool near = a < 22;  // The power series, or else the asymptotic one.
  double term = !near ? 1 / std::sqrt(2 * pi * a) : Exp(-a) * (order == 0 ? 1 : a / 2);
  double sum = term;
  for (int k = 1; k < 45; ++k) {
    term *= near ? a * a / (4 * k * (k + order))
                 : ((((2 * k) - 1) * ((2 * k) - 1)) - (4 * order)) / (8 * k * a);
    sum += term;
  }
  return order == 0 ? sum : std::copysign(sum, x);
}

}  // namespace verbatim::numerics::math

#include "numerics/functions.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace verbatim::numerics::math {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A double-double: the sum of two parts, which holds about 106 bits.
struct Pair {
  double high;
  double low = 0;
};

constexpr Pair kHalfPi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
constexpr Pair kLn2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr Pair kLog2OfE = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
constexpr Pair kLog10OfE = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
constexpr Pair kAtanOfHalf = {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56};
constexpr Pair kThird = {0x1.5555555555555p-2, 0x1.5555555555555p-56};

Pair ExactSum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Pair operator+(Pair a, Pair b) {
  const Pair sum = ExactSum(a.high, b.high);
  return ExactSum(sum.high, sum.low + (a.low + b.low));
}

Pair operator-(Pair a) { return {-a.high, -a.low}; }

Pair operator*(Pair a, Pair b) {
  const double product = a.high * b.high;
  return ExactSum(product,
                  std::fma(a.high, b.high, -product) + ((a.high * b.low) + (a.low * b.high)));
}

Pair operator/(Pair a, Pair b) {
  const double quotient = a.high / b.high;
  return ExactSum(quotient, (a + -(b * Pair{quotient})).high / b.high);
}

constexpr auto kInverseFactorials = [] {
  std::array<double, 21> inverses = {1};
  double factorial = 1;
  for (int n = 1; n < 21; ++n) inverses[n] = 1 / (factorial *= n);
  return inverses;
}();

// 1/first! + x/(first + step)! + ... up to the term of last!.
double Taylor(double x, int first, int step, int last) {
  double sum = 0;
  for (int n = last; n >= first; n -= step) sum = (sum * x) + kInverseFactorials[n];
  return sum;
}

// 1/first + x/(first + 2) + ... up to the term of last.
template <int kFirst, int kLast>
double OddSeries(double x) {
  double sum = 0;
#pragma GCC unroll 16
  for (int n = kLast; n >= kFirst; n -= 2) sum = (sum * x) + (1.0 / n);
  return sum;
}

// exp(x) is (1 + the result) 2^twos.
Pair ExpAboveOne(Pair x, int& twos) {
  twos = static_cast<int>(std::floor((x.high * kLog2OfE.high) + 0.5));
  const Pair rest = twos == 0 ? x : x + (kLn2 * Pair{-1.0 * twos});
  return rest + Pair{rest.high * ((rest.high * Taylor(rest.high, 2, 1, 14)) + rest.low)};
}

double ExpOf(Pair x) {
  if (!(std::abs(x.high) < 750)) return x.high < 0 ? 0 : x.high * kInfinity;
  int twos = 0;
  const double mantissa = (Pair{1} + ExpAboveOne(x, twos)).high;
  return std::ldexp(mantissa, twos);
}

// The parts of a product that is too large or not finite are of no use.
double ExpOfProduct(Pair a, double b) {
  return ExpOf(std::abs(a.high * b) < 750 ? a * Pair{b} : Pair{a.high * b});
}

// Of a positive, finite number. ln m = 2 artanh s, with s = (m - 1) / (m + 1).
Pair LogOf(double x) {
  int twos = 0;
  double mantissa = std::frexp(x, &twos);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --twos;
  }
  const Pair s = Pair{mantissa - 1} / ExactSum(mantissa, 1);
  const Pair square = s * s;
  const Pair half = s + (s * square * (kThird + Pair{square.high * OddSeries<5, 25>(square.high)}));
  return (kLn2 * Pair{1.0 * twos}) + Pair{2 * half.high, 2 * half.low};
}

double LogTimes(double x, Pair factor) {
  if (x > 0 && x < kInfinity) return (LogOf(x) * factor).high;
  return x == 0 ? -kInfinity : x < 0 ? kNan : x;
}

// The bits of 2/pi, after one word for those before the point.
constexpr std::array<uint64_t, 20> kTwoOverPi = {0,
                                                 0xa2f9836e4e441529,
                                                 0xfc2757d1f534ddc0,
                                                 0xdb6295993c439041,
                                                 0xfe5163abdebbc561,
                                                 0xb7246e3a424dd2e0,
                                                 0x06492eea09d1921c,
                                                 0xfe1deb1cb129a73e,
                                                 0xe88235f52ebb4484,
                                                 0xe99c7026b45f7e41,
                                                 0x3991d639835339f4,
                                                 0x9c845f8bbdf9283b,
                                                 0x1ff897ffde05980f,
                                                 0xef2f118b5a0a6d1f,
                                                 0x6d367ecf27cb09b7,
                                                 0x4f463f669e5fea2d,
                                                 0x7527bac7ebe5f17b,
                                                 0x3d0739f78a5292ea,
                                                 0x6bfb5fb11f8d5d08,
                                                 0x56033046fc7b6bab};

// x, which is not negative, less the nearest multiple of pi/2 (Payne and Hanek, 1983). The bits of
// 2/pi that would only add whole turns are skipped.
Pair Reduced(double x, int& quadrant) {
  using Wide = unsigned __int128;
  quadrant = 0;
  if (x < 0.785) return {x};
  int twos = 0;
  const Wide mantissa = static_cast<uint64_t>(std::frexp(x, &twos) * 0x1p53);
  const int first = twos + 9;
  const auto word = [&](int i) {
    const Wide both = (Wide{kTwoOverPi[(first / 64) + i]} << 64) | kTwoOverPi[(first / 64) + i + 1];
    return static_cast<uint64_t>(both >> (64 - (first % 64)));
  };
  const Wide turns =
      ((mantissa * word(0)) << 64) + (mantissa * word(1)) + ((mantissa * word(2)) >> 64);
  quadrant = static_cast<int>((turns + (Wide{1} << 125)) >> 126);
  const __int128 rest = static_cast<__int128>(turns << 2) / 4;
  const auto high = static_cast<double>(rest);
  const auto low = static_cast<double>(rest - static_cast<__int128>(high));
  return Pair{high * 0x1p-126, low * 0x1p-126} * kHalfPi;
}

// sin(angle + quadrant pi/2)
Pair SineOf(Pair angle, int quadrant) {
  const Pair square = angle * angle;
  const double s = square.high;
  const Pair value =
      quadrant % 2 == 0
          ? angle + Pair{-s * ((angle.high * Taylor(-s, 3, 2, 19)) + (angle.low / 2))}
          : Pair{1} + Pair{-s / 2, -square.low / 2} + Pair{s * s * Taylor(-s, 4, 2, 18)};
  return quadrant % 4 < 2 ? value : -value;
}

// For x from 0 to 1, by a series around 0, 1/2 or 1.
Pair AtanOf(Pair x) {
  const double centre = std::floor((2 * x.high) + 0.5) / 2;
  const Pair t = (x + Pair{-centre}) / (Pair{1} + (x * Pair{centre}));
  const double square = t.high * t.high;
  const Pair start = centre == 0.5 ? kAtanOfHalf : kHalfPi * Pair{centre / 2};
  return start + t + Pair{-t.high * square * OddSeries<3, 29>(-square)};
}

double Odd(double x, double of_magnitude) { return std::signbit(x) ? -of_magnitude : of_magnitude; }

// exp(x) / 2, which may be finite where exp(x) is not.
double HalfExp(double x) { return x < 750 ? ExpOf(Pair{x} + -kLn2) : x * kInfinity; }

}  // namespace

double Exp(double x) { return ExpOf({x}); }
double Exp2(double x) {
  return x == std::floor(x) && std::abs(x) < 2000 ? std::ldexp(1.0, static_cast<int>(x))
                                                  : ExpOfProduct(kLn2, x);
}
double ExpOfSquare(double x, double sign) { return ExpOfProduct({sign * x}, x); }

double Expm1(double x) {
  if (!(std::abs(x) < 40)) return Exp(x) - 1;
  if (x == 0) return x;
  int twos = 0;
  const Pair above = ExpAboveOne({x}, twos);
  const double scale = std::ldexp(1.0, twos);
  return (ExactSum(scale, -1) + Pair{above.high * scale, above.low * scale}).high;
}

double Log(double x) { return LogTimes(x, {1}); }
double Log2(double x) { return LogTimes(x, kLog2OfE); }
double Log10(double x) { return LogTimes(x, kLog10OfE); }

double Log1p(double x) {
  if (std::abs(x) < 0x1p-54) return x;
  if (!(x > -1 && x < kInfinity)) return Log(1 + x);
  const Pair sum = ExactSum(1, x);
  const Pair rest = Pair{sum.low} / Pair{sum.high};
  return (LogOf(sum.high) + rest + Pair{-rest.high * rest.high / 2}).high;
}

double Pow(double base, double exponent) {
  if (exponent == 0 || base == 1 || (base == -1 && std::isinf(exponent))) return 1;
  if (std::isnan(base) || std::isnan(exponent)) return kNan;
  const bool whole = exponent == std::floor(exponent);
  const double sign = std::signbit(base) && whole && std::abs(std::fmod(exponent, 2)) == 1 ? -1 : 1;
  const double size = std::abs(base);
  if (size == 0 || size == kInfinity) return sign * ((size > 1) == (exponent > 0) ? kInfinity : 0);
  if (base < 0 && !whole) return kNan;
  if (exponent == 0.5) return std::sqrt(size);
  if (!whole || std::abs(exponent) * (std::abs(std::logb(size)) + 1) > 900)
    return sign * ExpOfProduct(LogOf(size), exponent);
  // By squaring, which is exact if the power can be held.
  Pair power = {1};
  Pair square = {size};
  for (int rest = static_cast<int>(std::abs(exponent)); rest > 0; rest /= 2) {
    if (rest % 2 == 1) power = power * square;
    square = square * square;
  }
  return sign * (exponent > 0 ? power : Pair{1} / power).high;
}

double Hypot(double x, double y) {
  if (std::isinf(x) || std::isinf(y)) return kInfinity;
  int twos = 0;
  std::frexp(std::max(std::abs(x), std::abs(y)), &twos);
  const Pair a = {std::ldexp(x, -twos)};
  const Pair b = {std::ldexp(y, -twos)};
  return std::ldexp(std::sqrt(((a * a) + (b * b)).high), twos);
}

double LogAddExp(double x, double y) {
  return x == y ? x + kLn2.high : std::max(x, y) + Log1p(Exp(-std::abs(x - y)));
}

double Sin(double x) {
  if (!std::isfinite(x)) return kNan;
  int quadrant = 0;
  const Pair angle = Reduced(std::abs(x), quadrant);
  return Odd(x, SineOf(angle, quadrant).high);
}

double Cos(double x) {
  if (!std::isfinite(x)) return kNan;
  int quadrant = 0;
  const Pair angle = Reduced(std::abs(x), quadrant);
  return SineOf(angle, quadrant + 1).high;
}

double Tan(double x) {
  if (!std::isfinite(x)) return kNan;
  int quadrant = 0;
  const Pair angle = Reduced(std::abs(x), quadrant);
  return Odd(x, (SineOf(angle, quadrant) / SineOf(angle, quadrant + 1)).high);
}

double Atan2(double y, double x) {
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const double small = std::min(std::abs(x), std::abs(y));
  const double large = std::max(std::abs(x), std::abs(y));
  Pair angle = AtanOf(small == kInfinity                 ? Pair{1}
                      : small == 0 || large == kInfinity ? Pair{0}
                                                         : Pair{small} / Pair{large});
  if (std::abs(y) > std::abs(x)) angle = kHalfPi + -angle;
  if (std::signbit(x)) angle = kHalfPi + kHalfPi + -angle;
  return Odd(y, angle.high);
}

double Atan(double x) { return Atan2(x, 1); }
double Asin(double x) { return Atan2(x, std::sqrt(std::fma(-x, x, 1))); }
double Acos(double x) { return Atan2(std::sqrt(std::fma(-x, x, 1)), x); }

double Sinh(double x) {
  if (!(std::abs(x) < 20)) return Odd(x, HalfExp(std::abs(x)));
  const double e = Expm1(std::abs(x));
  return Odd(x, (e + (e / (e + 1))) / 2);
}

double Cosh(double x) {
  const double half = HalfExp(std::abs(x));
  return half + (0.25 / half);
}

double Tanh(double x) {
  const double e = Expm1(2 * std::min(std::abs(x), 20.0));
  return Odd(x, e / (e + 2));
}

double Asinh(double x) {
  const double a = std::abs(x);
  return Odd(x,
             a > 0x1p28 ? Log(a) + kLn2.high : Log1p(a + (a * a / (1 + std::sqrt(1 + (a * a))))));
}

double Acosh(double x) {
  const double t = x - 1;
  if (t < 0) return kNan;
  return x > 0x1p28 ? Log(x) + kLn2.high : Log1p(t + std::sqrt(t * (t + 2)));
}

double Atanh(double x) { return Odd(x, Log1p(2 * std::abs(x) / (1 - std::abs(x))) / 2); }

}  // namespace verbatim::numerics::math

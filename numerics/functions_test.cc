// Measures the functions' errors against long double, which has 11 more bits.
#include "numerics/functions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "boost/math/special_functions/bessel.hpp"
#include "boost/math/special_functions/beta.hpp"
#include "boost/math/special_functions/digamma.hpp"
#include "boost/math/special_functions/erf.hpp"
#include "boost/math/special_functions/gamma.hpp"
#include "boost/math/special_functions/trigamma.hpp"
#include "gtest/gtest.h"
#include "numerics/mapping.h"
#include "numerics/random.h"
#include "numerics/routines.h"
#include "numerics/special_functions.h"

namespace verbatim::numerics::math {
namespace {

using Long = long double;
namespace reference = boost::math;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Case {
  std::string name;
  double (*ours)(double);
  Long (*exact)(Long);
  double low;
  double high;
  double ulps;
  double smallest = 0x1p-1022;  // A result counts as at least this large.
};

// Half are spread evenly, and half by their logarithm, down to 2^-40 of the range.
double Argument(double low, double high, int i) {
  const RandomStream stream({.seed = 1});
  const double even = std::lerp(low, high, stream.Unit(i));
  const double scale = std::exp2(-(high > 1e100 ? 1040 : 40) * stream.Unit(i + 1'000'000));
  return i % 2 == 0 ? even : low > 0 ? low + ((even - low) * scale) : even * scale;
}

void ExpectAccurate(const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    double worst = 0;
    double place = 0;
    for (int i = 0; i < 20'000; ++i) {
      const double x = Argument(c.low, c.high, i);
      const Long exact = c.exact(x);
      if (c.ours(x) == static_cast<double>(exact)) continue;
      const Long ulp =
          std::ldexp(1.0L, std::ilogb(std::max<Long>(std::abs(exact), c.smallest)) - 52);
      const auto error = static_cast<double>(std::abs(c.ours(x) - exact) / ulp);
      if (!(error <= worst)) place = x;
      worst = std::isnan(error) ? kInfinity : std::max(worst, error);
    }
    EXPECT_LE(worst, c.ulps) << c.name << " at " << place;
    testing::Test::RecordProperty(c.name, std::to_string(worst));
  }
}

std::vector<Case> Elementary() {
  return {
      {"exp", Exp, expl, -745, 709, 1},      {"exp2", Exp2, exp2l, -1070, 1023, 1},
      {"expm1", Expm1, expm1l, -50, 50, 1},  {"log", Log, logl, 0, 1e308, 1},
      {"log_near_1", Log, logl, 1, 3, 1},    {"log2", Log2, log2l, 0, 1e308, 1},
      {"log10", Log10, log10l, 0, 1e308, 1}, {"log1p", Log1p, log1pl, -1, 10, 1},
      {"sin", Sin, sinl, -1e308, 1e308, 1},  {"sin_near_0", Sin, sinl, -10, 10, 1},
      {"cos", Cos, cosl, -1e308, 1e308, 1},  {"cos_near_0", Cos, cosl, -10, 10, 1},
      {"tan", Tan, tanl, -1e6, 1e6, 1},      {"atan", Atan, atanl, -5, 5, 1},
      {"asin", Asin, asinl, -1, 1, 2},       {"acos", Acos, acosl, -1, 1, 2},
      {"sinh", Sinh, sinhl, -710, 710, 3},   {"cosh", Cosh, coshl, -710, 710, 3},
      {"tanh", Tanh, tanhl, -25, 25, 3},     {"asinh", Asinh, asinhl, -1e10, 1e10, 3},
      {"acosh", Acosh, acoshl, 1, 1e10, 3},  {"atanh", Atanh, atanhl, -1, 1, 3},
  };
}

TEST(Functions, Elementary) {
  ExpectAccurate(Elementary());
  ExpectAccurate({
      {"pow_of_base", [](double x) { return Pow(x, 11.3); }, [](Long x) { return powl(x, 11.3); },
       0, 1e9, 1},
      {"pow_of_whole", [](double x) { return Pow(x, -23); }, [](Long x) { return powl(x, -23); },
       -9, 9, 1},
      {"pow_of_exponent", [](double y) { return Pow(1.4, y); }, [](Long y) { return powl(1.4, y); },
       -2e3, 2e3, 1},
      {"atan2", [](double x) { return Atan2(-3, x); }, [](Long x) { return atan2l(-3, x); }, -99,
       99, 1},
      {"hypot", [](double x) { return Hypot(3, x); }, [](Long x) { return hypotl(3, x); }, -1e308,
       1e308, 1},
  });
}

TEST(Functions, Special) {
  ExpectAccurate({
      {"erf", Erf, erfl, -7, 7, 4},
      {"erfc", Erfc, erfcl, -7, 26, 8},
      {"erfcx", Erfcx, [](Long x) { return erfcl(x) * expl(x * x); }, -9, 30, 8},
      {"erfinv", ErfInverse, [](Long y) { return reference::erf_inv(y); }, -1, 1, 8},
      {"ndtri", NormalQuantile,
       [](Long p) { return -std::numbers::sqrt2_v<Long> * reference::erfc_inv(2 * p); }, 0, 1, 8},
      {"lgamma", LogGamma, lgammal, 0, 30, 8},
      {"lgamma_below_0", LogGamma, lgammal, -20, 0, 32, 1},
      {"digamma", Digamma, [](Long x) { return reference::digamma(x); }, -20, 30, 32, 1},
      {"trigamma", [](double x) { return Polygamma(1, x); },
       [](Long x) { return reference::trigamma(x); }, -9, 30, 32},
      {"i0e", [](double x) { return ScaledBesselI(0, x); },
       [](Long x) { return reference::cyl_bessel_i(0, x) * expl(-x); }, 0, 50, 32},
      {"i1e", [](double x) { return ScaledBesselI(1, x); },
       [](Long x) { return reference::cyl_bessel_i(1, x) * expl(-x); }, 0, 50, 32},
      {"igamma", [](double x) { return LowerGamma(7.5, x); },
       [](Long x) { return reference::gamma_p(7.5L, x); }, 0, 50, 64, 1},
      {"incomplete_beta", [](double x) { return IncompleteBeta(2.5, 7, x); },
       [](Long x) { return reference::ibeta(2.5L, 7.0L, x); }, 0, 1, 64, 1},
  });
}

TEST(Functions, Float32Formulas) {
  struct FloatCase {
    const char* name;
    Formula formula;
    Long (*exact)(Long);
    float low;
    float high;
    double ulps;
  };
  const std::vector<FloatCase> cases = {
      {"exp", Formula::kExp, expl, -86, 88, 2},
      {"tanh", Formula::kTanh, tanhl, -20, 20, 4},
      {"sigmoid", Formula::kSigmoid, [](Long x) { return 1 / (1 + expl(-x)); }, -86, 86, 4},
      {"log", Formula::kLog, logl, 0, 1e38, 1},
      {"log1p", Formula::kLogOnePlus, log1pl, -1, 10, 1},
      {"expm1", Formula::kExpLessOne, expm1l, -50, 50, 1},
      {"sin", Formula::kSine, sinl, -1000, 1000, 1},
      {"cos", Formula::kCosine, cosl, -1000, 1000, 1},
  };
  for (const FloatCase& c : cases) {
    std::vector<float> x(20'000);
    for (int i = 0; i < std::ssize(x); ++i) x[i] = static_cast<float>(Argument(c.low, c.high, i));
    std::vector<float> y(x.size());
    ActiveRoutines().map({c.formula, std::ssize(x), y.data(), x.data(), x.data()});
    for (size_t i = 0; i < x.size(); ++i) {
      const Long exact = c.exact(x[i]);
      ASSERT_LE(std::abs(y[i] - exact), std::ldexp(c.ulps, std::ilogb(exact) - 23))
          << c.name << " of " << x[i];
    }
  }
}

bool AreTheSame(double ours, double exact) {
  if (std::isnan(exact)) return std::isnan(ours);
  return std::signbit(ours) == std::signbit(exact) &&
         (ours == exact || std::abs(ours - exact) < 1e-15 * std::abs(exact));
}

TEST(Functions, TreatTheEdgesAsCDoes) {
  std::vector<double> edges = {std::numeric_limits<double>::quiet_NaN()};
  for (const double x : {0.0, 0x1p-1074, 0.5, 1.0, 2.0, 3.0, 1e308, kInfinity})
    edges.insert(edges.end(), {x, -x});
  for (const double x : edges) {
    for (const Case& c : Elementary())
      EXPECT_PRED2(AreTheSame, c.ours(x), static_cast<double>(c.exact(x))) << c.name << " of " << x;
    EXPECT_PRED2(AreTheSame, Erf(x), std::erf(x)) << x;
    EXPECT_PRED2(AreTheSame, Erfc(x), std::erfc(x)) << x;
    for (const double y : edges) {
      EXPECT_PRED2(AreTheSame, Pow(x, y), std::pow(x, y)) << x << " to the " << y;
      EXPECT_PRED2(AreTheSame, Atan2(x, y), std::atan2(x, y)) << x << " over " << y;
      EXPECT_PRED2(AreTheSame, Hypot(x, y), std::hypot(x, y)) << x << " and " << y;
    }
  }
}

TEST(Functions, AreExactWherePeopleExpectIt) {
  double power = 1;
  for (int n = 0; n <= 22; ++n, power *= 10) {
    EXPECT_EQ(Pow(10, n), power);
    EXPECT_EQ(Log10(power), n);
    EXPECT_EQ(Log2(Exp2(-n)), -n);
  }
  EXPECT_EQ(LogGamma(1), 0);
  EXPECT_EQ(LogGamma(2), 0);
}

}  // namespace
}  // namespace verbatim::numerics::math

// Elementary functions and random numbers.
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim::numerics {
namespace {

using Words = std::array<uint32_t, 4>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kUlp = 0x1p-52;

TEST(Elementary, IsWithinAFewUlpsOfLongDouble) {
  const RandomStream stream({});
  for (int i = 0; i < 20'000; ++i) {
    const double x = (stream.Unit(i) - 0.5) * (i % 2 == 0 ? 1400 : 4);
    const auto exp = static_cast<double>(std::exp(static_cast<long double>(x)));
    ASSERT_NEAR(Exp(x), exp, 2 * kUlp * exp) << x;
    const auto log = static_cast<double>(std::log(static_cast<long double>(exp)));
    ASSERT_NEAR(Log(exp), log, 3 * kUlp * std::abs(log)) << exp;
    const long double angle = std::numbers::pi_v<long double> * x;
    ASSERT_NEAR(SinPi(x), static_cast<double>(std::sin(angle)), 2 * kUlp) << x;
    ASSERT_NEAR(CosPi(x), static_cast<double>(std::cos(angle)), 2 * kUlp) << x;
  }
}

TEST(Elementary, SpecialValues) {
  EXPECT_EQ(Exp(0), 1);
  EXPECT_EQ(Exp(-kInfinity), 0);
  EXPECT_EQ(Exp(709.9), kInfinity);
  EXPECT_EQ(Log(1), 0);
  EXPECT_EQ(Log(0), -kInfinity);
  EXPECT_EQ(Log(kInfinity), kInfinity);
  EXPECT_TRUE(std::isnan(Log(-1)));
  EXPECT_EQ(CosPi(1), -1);
  EXPECT_EQ(CosPi(0.5), 0);
  EXPECT_EQ(Power(0, 0), 1);
  EXPECT_EQ(Power(3, 13), 1594323);
}

// The known answers that Philox's authors publish.
TEST(Random, PhiloxKnownAnswers) {
  EXPECT_EQ(Philox({0, 0, 0, 0}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(Philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, EveryBitOfAnAddressCounts) {
  std::set<Words> seen = {RandomStream({}).Block(0),
                          RandomStream({.purpose = Purpose::kShuffle}).Block(0),
                          RandomStream({.draw = 1}).Block(0)};
  for (int bit = 0; bit < 64; ++bit) {
    const uint64_t value = uint64_t{1} << bit;
    seen.insert({RandomStream({.seed = value}).Block(0), RandomStream({.step = value}).Block(0),
                 RandomStream({.item = value}).Block(0), RandomStream({}).Block(value)});
  }
  EXPECT_EQ(seen.size(), 3 + (4 * 64));
}

TEST(Random, FillsHaveTheRightMoments) {
  std::vector<float> values(200'000);
  const auto moment = [&](int power) {
    double sum = 0;
    for (const float value : values) sum += std::pow(value, power);
    return sum / static_cast<double>(values.size());
  };
  const RandomStream stream({.seed = 1});
  stream.FillUniform(1, 3, values);
  EXPECT_NEAR(moment(1), 2, 0.005);
  EXPECT_NEAR(moment(2), 13.0 / 3, 0.02);
  stream.FillNormal(0, 2, values);
  EXPECT_NEAR(moment(1), 0, 0.02);
  EXPECT_NEAR(moment(2), 4, 0.05);
  EXPECT_NEAR(moment(4), 48, 1.5);
  stream.FillBernoulli(0.9, values);
  EXPECT_NEAR(moment(1), 0.9, 0.003);
  stream.FillBernoulli(1, values);
  EXPECT_EQ(moment(1), 1);
}

TEST(Random, APermutationVisitsEverythingOnce) {
  for (const int64_t size : {1, 2, 3, 255, 256, 257, 5000}) {
    const Permutation order(size, {.seed = 5});
    std::set<int64_t> seen;
    for (int64_t i = 0; i < size; ++i) seen.insert(order[i]);
    EXPECT_EQ(std::ssize(seen), size);
    EXPECT_EQ(*seen.rbegin(), size - 1);
    int64_t position = size / 3;
    for (const int64_t value : order.Slice(position, size - position)) {
      ASSERT_EQ(value, order[position++]);
    }
    EXPECT_EQ(position, size);
  }
}

TEST(Random, APermutationFavoursNoPair) {
  constexpr int64_t kSize = 6;
  constexpr int kTrials = 3000;
  std::array<int, kSize * kSize> counts = {};
  for (uint64_t step = 0; step < kTrials; ++step) {
    const Permutation order(kSize, {.step = step});
    ++counts[(order[0] * kSize) + order[1]];
  }
  double chi_square = 0;
  const double expected = kTrials / 30.0;
  for (int64_t pair = 0; pair < kSize * kSize; ++pair) {
    if (pair / kSize != pair % kSize) chi_square += std::pow(counts[pair] - expected, 2) / expected;
  }
  EXPECT_LT(chi_square, 58.3);  // The 99.9th percentile at 29 degrees of freedom.
}

}  // namespace
}  // namespace verbatim::numerics

#include "evidence/trace/closeness.h"

#include <cmath>
#include <functional>

#include "evidence/trace/thin.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::HasSubstr;

Curve CurveOf(int steps, const std::function<double(int)>& loss, double accuracy = 0.1) {
  Curve curve;
  for (int number = 1; number <= steps; ++number) {
    StepRecord& step = *curve.add_step();
    step.set_number(number);
    step.set_loss(static_cast<float>(loss(number)));
  }
  Metric& metric = *curve.mutable_step()->rbegin()->add_validation();
  metric.set_name("accuracy");
  metric.set_value(accuracy);
  return curve;
}

double Flat(int /*step*/) { return 0.02; }

TEST(Closeness, LateNoiseIsAveragedAwayAndADriftIsNot) {
  const Curve recorded = CurveOf(1000, Flat);
  const Curve noisy = CurveOf(1000, [](int n) { return n < 100 ? 0.02 : 0.01 + (0.02 * (n % 2)); });
  EXPECT_TRUE(MeasureCloseness(recorded, noisy, 0.05, true).within_tolerance());
  // From step 601 it is 20% higher, which passes 5% once it fills a quarter of the later half.
  const Curve drifting = CurveOf(1000, [](int n) { return n <= 600 ? 0.02 : 0.024; });
  EXPECT_EQ(MeasureCloseness(recorded, drifting, 0.05, true).first_outside, 686);
}

TEST(Closeness, AThinCurveServesOnEitherSide) {
  const Curve whole = CurveOf(5000, [](int n) { return 1 + std::sin(n) + (100.0 / n); });
  EXPECT_LT(MeasureCloseness(Thinned(whole, 100), whole, 0, true).deviation, 1e-12);
  EXPECT_LT(MeasureCloseness(whole, Thinned(whole, 100), 0, true).deviation, 1e-12);
  EXPECT_EQ(MeasureCloseness(Thinned(whole, 100), CurveOf(5000, Flat), 0.5, true).first_outside, 1);
}

TEST(Closeness, MetricsCountAtTheEnd) {
  const Curve recorded = CurveOf(10, Flat, 0.1);
  EXPECT_TRUE(MeasureCloseness(recorded, CurveOf(10, Flat, 0.14), 0.05, true).within_tolerance());
  EXPECT_TRUE(MeasureCloseness(recorded, CurveOf(10, Flat, 0.2), 0.05, false).within_tolerance());
  EXPECT_THAT(MeasureCloseness(recorded, CurveOf(10, Flat, 0.2), 0.05, true).summary,
              HasSubstr("At step 10, the validation's accuracy is 0.2, not 0.1"));
  EXPECT_EQ(MeasureCloseness(recorded, CurveOf(11, Flat), 0.05, true).first_outside, 10);
}

TEST(Closeness, NothingAndNaNAreOutside) {
  const Curve recorded = CurveOf(3, Flat);
  EXPECT_FALSE(MeasureCloseness(recorded, Curve(), 0.5, false).within_tolerance());
  const Curve broken = CurveOf(3, [](int n) { return n == 2 ? std::nan("") : 0.02; });
  EXPECT_EQ(MeasureCloseness(recorded, broken, 0.5, false).first_outside, 2);
}

}  // namespace
}  // namespace verbatim

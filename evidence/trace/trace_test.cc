#include "evidence/trace/trace.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "evidence/trace/compare.h"
#include "evidence/trace/thin.h"
#include "gtest/gtest.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Four steps, of which the third validates and has a state.
Curve TestCurve() {
  Curve curve;
  for (int number = 1; number <= 4; ++number) {
    StepRecord& step = *curve.add_step();
    step.set_number(number);
    step.set_loss(2.0F / static_cast<float>(number));
    step.set_grad_norm(0.1F);
  }
  Metric& metric = *curve.mutable_step(2)->add_validation();
  metric.set_name("loss");
  metric.set_value(1.0 / 3);
  curve.mutable_step(2)->set_state(std::string(64, 'a'));
  return curve;
}

void ExpectHas(std::string_view text, std::string_view words) {
  EXPECT_NE(text.find(words), std::string_view::npos) << text << "\nlacks " << words;
}

TEST(TraceTest, ReadsBackEveryBit) {
  Curve curve = TestCurve();
  curve.mutable_step(0)->set_grad_norm(7.038531e-26F);  // Is rounded wrongly by way of a double.
  curve.mutable_step(1)->set_grad_norm(-0.0F);
  for (uint32_t bits = 1; bits < 0x7f800000; bits += 1000003) {
    StepRecord& step = *curve.add_step();
    step.set_number(curve.step_size());
    step.set_loss(std::bit_cast<float>(bits));
    step.set_grad_norm(-step.loss());
  }
  Trace trace = MakeTrace(TestSpec(), curve, curve.step_size(), std::string(64, 'b'), 9999);
  trace.set_tolerance(0.25);
  const absl::StatusOr<std::string> text = PrintTrace(trace);
  ASSERT_TRUE(text.ok()) << text.status();
  ExpectHas(*text, "\n  step { number: 4 loss: 0.5 grad_norm: 0.1 }\n");
  EXPECT_TRUE(LooksLikeTrace(*text));
  EXPECT_FALSE(LooksLikeTrace(kTestSpec));
  const absl::StatusOr<Trace> again = ParseTrace(absl::StrReplaceAll(*text, {{"\n", "\r\n"}}), "t");
  ASSERT_TRUE(again.ok()) << again.status();
  EXPECT_TRUE(again->SerializeAsString() == trace.SerializeAsString());
}

TEST(TraceTest, WritesNoEmptyShortOrNanCurve) {
  const auto error = [](const Curve& curve, int64_t steps) {
    return PrintTrace(MakeTrace(TestSpec(), curve, steps)).status().ToString();
  };
  ExpectHas(error(Curve(), 0), "empty");
  ExpectHas(error(TestCurve(), 5), "4 steps, not 5");
  Curve curve = TestCurve();
  curve.mutable_step(2)->mutable_validation(0)->set_value(kNan);
  ExpectHas(error(curve, 4), "step 3 has a validation metric");
  curve.mutable_step(1)->set_loss(kNan);
  ExpectHas(error(curve, 4), "step 2 has no finite loss");
}

TEST(TraceTest, ReadsNoEditedTrace) {
  const auto error = [](std::string_view from, std::string_view to) {
    const std::string text = *PrintTrace(MakeTrace(TestSpec(), TestCurve(), 4));
    return ParseTrace(absl::StrReplaceAll(text, {{from, to}}), "t").status().ToString();
  };
  ExpectHas(error("  seed: 1", "  seed: 2"), "t: the id is not that of the spec");
  ExpectHas(error("format: 1", "format: 3 # new\nnovelty: 1"), "later release");
  ExpectHas(error("format: 1", ""), "format: 1");
  ExpectHas(error("number: 2", "number: 3"), "step 2 has the number 3");
  ExpectHas(error("loss: 0.5", ""), "step 4 has no finite loss");
  ExpectHas(error("tolerance: 0.0001", "tolerance: nan"), "tolerance");
  ExpectHas(error("curve {", "curve {" + std::string(2'000'000, '{')), "at most");
  ExpectHas(error("steps: 4", "stepz: 4"), "t:6:1: unknown field");
}

TEST(CompareTest, NamesTheFirstStepAndHowFarTheCurveStrays) {
  Curve actual = TestCurve();
  EXPECT_TRUE(CompareCurves(TestCurve(), actual, 0).identical());

  actual.mutable_step(1)->set_loss(std::nextafter(1.0F, 2.0F));
  Comparison comparison = CompareCurves(TestCurve(), actual, 1e-4);
  EXPECT_EQ(comparison.first_difference, 2);
  EXPECT_TRUE(comparison.within_tolerance());
  ExpectHas(comparison.summary, "step 2: loss is 1.0000001, not 1 (+1.2e-07)");

  actual.mutable_step(3)->set_grad_norm(0.2F);
  comparison = CompareCurves(TestCurve(), actual, 1e-4);
  EXPECT_EQ(comparison.first_difference, 2);
  EXPECT_EQ(comparison.first_outside_tolerance, 4);
}

TEST(CompareTest, ChecksMetricsAndStates) {
  Curve actual = TestCurve();
  actual.mutable_step(2)->mutable_validation(0)->set_value(std::nextafter(1.0 / 3, 1.0));
  ExpectHas(CompareCurves(TestCurve(), actual, 1e-4).summary, "step 3: validation loss is");
  actual.mutable_step(2)->clear_validation();
  EXPECT_EQ(CompareCurves(TestCurve(), actual, 1e-4).first_outside_tolerance, 3);

  actual = TestCurve();
  actual.mutable_step(2)->set_state(std::string(64, 'b'));
  ExpectHas(CompareCurves(TestCurve(), actual, 0).summary, "step 3: state is bbbb");
  actual.mutable_step(2)->clear_state();
  EXPECT_EQ(CompareCurves(TestCurve(), actual, 0).first_difference, 3);
  EXPECT_TRUE(CompareCurves(WithCommonStates(TestCurve(), actual), actual, 0).identical());
}

TEST(CompareTest, FailsAnEmptyShortOrNanCurve) {
  EXPECT_FALSE(CompareCurves(Curve(), Curve(), 0.5).identical());
  EXPECT_EQ(CompareCurves(TestCurve(), Curve(), 0.5).first_outside_tolerance, 1);
  Curve curve = TestCurve();
  curve.mutable_step()->RemoveLast();
  EXPECT_EQ(CompareCurves(TestCurve(), curve, 0.5).first_outside_tolerance, 4);
  curve.mutable_step(0)->set_loss(kNan);
  EXPECT_EQ(CompareCurves(curve, curve, 0.5).first_outside_tolerance, 1);
}

// Two epochs, as TestSpec() has, that validate every `cadence` steps.
Curve LongCurve(int steps, int cadence) {
  Curve curve;
  for (int number = 1; number <= steps; ++number) {
    StepRecord& step = *curve.add_step() = TestCurve().step(number % cadence == 0 ? 2 : 0);
    step.set_number(number);
    step.set_loss(1 / static_cast<float>(number));
  }
  return curve;
}

Trace LongPin(const Curve& curve) {
  return MakeTrace(TestSpec(), curve, curve.step_size(), std::string(64, 'b'));
}

TEST(ThinTest, KeepsALongPinSmallAndReadsItBack) {
  for (const int cadence : {1, 7, 25'000}) {
    const Curve curve = LongCurve(50'000, cadence);
    const std::string text = *PrintTrace(LongPin(curve));
    EXPECT_LT(text.size(), 40'000);
    const absl::StatusOr<Trace> pin = ParseTrace(text, "t");
    ASSERT_TRUE(pin.ok()) << pin.status();
    EXPECT_EQ(pin->format(), 2);
    EXPECT_EQ(pin->steps(), 50'000);
    for (const int step : {1, 100, 4096, 25'000}) EXPECT_NE(RecordOf(pin->curve(), step), nullptr);
    EXPECT_TRUE(CompareCurves(pin->curve(), curve, 0).identical());
    EXPECT_TRUE(CompareCurves(WithCommonStates(curve, pin->curve()), pin->curve(), 0).identical());
    EXPECT_FALSE(ParseTrace(absl::StrReplaceAll(text, {{"format: 2", "format: 1"}}), "t").ok());
  }
}

TEST(ThinTest, NamesTheRecordAfterAStepThatIsLeftOut) {
  Curve curve = LongCurve(10'000, 5000);
  const Curve pinned = LongPin(curve).curve();
  curve.mutable_step(4499)->set_loss(1);
  for (const Curve& actual : {curve, LongPin(curve).curve()}) {
    const Comparison comparison = CompareCurves(pinned, actual, 1e-4);
    EXPECT_EQ(comparison.first_difference, 5000);
    ExpectHas(comparison.summary, "step 5000, the next on record after step 4096: mean_loss is");
  }
  ExpectHas(CompareCurves(pinned, LongCurve(9999, 5000), 0).summary, "after 9999 of 10000 steps");
}

TEST(TraceTest, NamesNoDirectoryOfItsAuthor) {
  Experiment spec = TestSpec();
  SourceFile& file = *spec.mutable_data()->add_source()->add_file();
  file.set_name("rows.csv");
  file.set_path("/home/author/rows.csv");
  const Trace trace = MakeTrace(spec, Curve(), 0);
  EXPECT_EQ(trace.spec().data().source().rbegin()->file(0).path(), "rows.csv");
}

}  // namespace
}  // namespace verbatim

#include <limits>
#include <string>
#include <vector>

#include "analysis/page/axis.h"
#include "analysis/page/baseline.h"
#include "analysis/page/charts.h"
#include "analysis/sweep/point.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim::page {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> Labels(const Axis& axis) {
  std::vector<std::string> labels;
  for (const Axis::Tick& tick : axis.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(Axis, HasRoundTicks) {
  EXPECT_THAT(Labels({0.3341, 0.3372, Scale::kLinear}), testing::Contains("0.3350"));
  EXPECT_THAT(Labels({1, 3, Scale::kWholeNumbers}), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Labels({0, 512'000, Scale::kWholeNumbers}),
              ElementsAre("0", "100k", "200k", "300k", "400k", "500k"));
  EXPECT_THAT(Labels({1e-4, 1, Scale::kLogarithmic}),
              ElementsAre("1e\u22124", "0.001", "0.01", "0.1", "1"));
}

TEST(Figure, SurvivesAnyValue) {
  using Limits = std::numeric_limits<double>;
  for (const double y :
       {0.0, -1.0, 1.0, 1e99, Limits::max(), Limits::denorm_min(), Limits::quiet_NaN()}) {
    for (const bool logarithmic : {false, true}) {
      const std::string svg =
          Svg({"f",
               "x",
               "y",
               "",
               logarithmic,
               {{std::string(99, '\xe6'), 0, {{1, y, y, y}, {2, 1, -y, y}, {1e18, 1, 1, 1}}}}});
      EXPECT_THAT(svg, Not(testing::ContainsRegex("nan|inf"))) << y;
      EXPECT_LT(svg.size(), 5000) << y;
    }
  }
}

TEST(Figure, WrapsItsCaptionWithinItsWidth) {
  std::string note;
  for (int i = 0; i < 40; ++i) note += "seeds ";
  const std::string svg = Svg({"f", "x", "y", note, false, {{"", 0, {{1, 1, 1, 1}}}}});
  // In DejaVu Sans, the usual sans-serif of Linux, 14 of this word are wider than the figure.
  EXPECT_THAT(svg, testing::ContainsRegex(">(seeds ){9}"));
  EXPECT_THAT(svg, Not(testing::ContainsRegex("(seeds ){13}")));
}

TEST(Charts, ThinAndBandTheSeeds) {
  sweep::Results results;
  results.mutable_analysis()->add_metric("loss");
  sweep::Setting& setting = *results.add_setting();
  for (const double offset : {1.0, 2.0, 3.0}) {
    sweep::Point& point = *setting.add_point();
    point.set_result("r");
    point.set_steps(512'000);
    point.set_steps_per_epoch(1000);
    sweep::Series& series = *point.add_curve();
    series.set_metric("val_loss");
    for (int i = 1; i <= 1000; ++i) {
      series.add_step(512 * i);
      series.add_value(offset + (i % 2));
    }
  }
  ChartOptions options;
  const auto last = [&] {
    return Charts(results, options).at(0).lines.at(0).vertices.at(kMaxVertices - 1);
  };
  EXPECT_THAT(last(), testing::FieldsAre(512, 2.5, 1.5, 3.5));
  options.band = Band::kInterval;
  EXPECT_NEAR(last().high, 2.5 + (4.303 / 1.7320508), 1e-3);
}

TEST(Charts, NameTheSplitOfAMetric) {
  RunInfo run;
  run.set_steps_done(1);
  StepRecord& step = *run.mutable_curve()->add_step();
  step.set_number(1);
  sweep::Results results;
  for (const char* name : {"loss", "train_split_loss", "test_split_loss"}) {
    step.add_validation()->set_name(name);
    results.mutable_analysis()->add_metric(name);
  }
  *results.add_setting()->add_point() = sweep::PointOf(run);
  std::vector<std::string> labels;
  for (const Figure& figure : Charts(results, {}))
    labels.push_back(figure.name + ": " + figure.y_label);
  EXPECT_THAT(labels, ElementsAre("val_loss: validation loss",
                                  "train_split_loss: loss on the training split",
                                  "test_split_loss: loss on the test split"));
}

TEST(Baseline, TellsHowCloseARunIs) {
  RunInfo baseline;
  baseline.set_result("r");
  for (int number = 1; number <= 2000; ++number) {
    StepRecord& step = *baseline.mutable_curve()->add_step();
    step.set_number(number);
    step.set_loss(2);
  }
  RunInfo run = baseline;
  EXPECT_EQ(CheckAgainst(baseline, 1e-4, run).agreement, Agreement::kIdentical);
  run.set_result("other");
  EXPECT_THAT(CheckAgainst(baseline, 1e-4, run).detail, HasSubstr("the weights differ"));
  run.mutable_curve()->mutable_step(6)->set_loss(2.0001F);
  EXPECT_EQ(CheckAgainst(baseline, 1e-4, run).agreement, Agreement::kWithinTolerance);
  run.mutable_curve()->mutable_step(9)->set_loss(3);
  const Check check = CheckAgainst(baseline, 1e-4, run);
  EXPECT_EQ(check.detail,
            "First at step 7: the loss is 2.0001, not 2. Outside the tolerance at step 10.");
  // Thinning must not hide the step that is off.
  EXPECT_THAT(check.deviations, testing::Contains(testing::FieldsAre(10, 0.5, 0.5, 0.5)));
  EXPECT_EQ(check.deviations.size(), kMaxVertices);
}

}  // namespace
}  // namespace verbatim::page

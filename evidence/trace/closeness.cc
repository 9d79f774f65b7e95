#include "evidence/trace/closeness.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "evidence/trace/thin.h"
#include "pipeline/train/best_validation.h"

namespace verbatim {
namespace {

// The sums of the losses up to a step that both curves have.
struct Totals {
  int64_t step = 0;
  double expected = 0;
  double actual = 0;
};

// The sum of the losses that the record at `index` stands for.
double LossesOf(const Curve& curve, int index) {
  const StepRecord& step = curve.step(index);
  if (!step.has_mean_loss()) return step.loss();
  const int64_t before = index > 0 ? curve.step(index - 1).number() : 0;
  return step.mean_loss() * static_cast<double>(step.number() - before);
}

// It starts with step 0.
std::vector<Totals> CommonTotals(const Curve& expected, const Curve& actual) {
  std::vector<Totals> common(1);
  Totals sums;
  for (int i = 0, j = 0; i < expected.step_size() && j < actual.step_size();) {
    sums.step = std::min(expected.step(i).number(), actual.step(j).number());
    const bool both = expected.step(i).number() == actual.step(j).number();
    if (expected.step(i).number() == sums.step) sums.expected += LossesOf(expected, i++);
    if (actual.step(j).number() == sums.step) sums.actual += LossesOf(actual, j++);
    if (both) common.push_back(sums);
  }
  return common;
}

}  // namespace

Closeness MeasureCloseness(const Curve& expected, const Curve& actual, double tolerance,
                           bool ended) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<Totals> totals = CommonTotals(expected, actual);
  if (totals.size() == 1) return {1, kInfinity, "There is no step to compare."};

  Closeness closeness;
  const auto compare = [&](int64_t step, std::string_view what, double recorded, double value,
                           double least_scale) {
    double deviation = value == recorded
                           ? 0
                           : std::abs(value - recorded) / std::max(std::abs(recorded), least_scale);
    if (std::isnan(deviation)) deviation = kInfinity;
    closeness.deviation = std::max(closeness.deviation, deviation);
    if (deviation <= tolerance || !closeness.within_tolerance()) return;
    closeness.first_outside = step;
    closeness.summary = absl::StrFormat(
        "At step %d, %s is %.6g, not %.6g: a deviation of %.2g, outside the tolerance of %g.", step,
        what, value, recorded, deviation, tolerance);
  };

  const double least_loss = std::abs(totals[1].expected) / static_cast<double>(totals[1].step) / 10;
  for (size_t last = 1, half = 0; last < totals.size(); ++last) {
    while (2 * totals[half + 1].step <= totals[last].step) ++half;
    const auto count = static_cast<double>(totals[last].step - totals[half].step);
    compare(totals[last].step, "the mean loss of the later half of the steps",
            (totals[last].expected - totals[half].expected) / count,
            (totals[last].actual - totals[half].actual) / count, least_loss);
  }
  const int64_t last = totals.back().step;
  if (ended) {
    for (const Metric& metric : RecordOf(expected, last)->validation()) {
      compare(last, "the validation's " + metric.name(), metric.value(),
              Validated(*RecordOf(actual, last), metric.name()).value_or(std::nan("")),
              metric.name().ends_with("loss") ? least_loss : 1);
    }
  }
  if (closeness.within_tolerance()) {
    closeness.summary = absl::StrFormat("The largest deviation is %.2g, and the tolerance %g.",
                                        closeness.deviation, tolerance);
  }
  return closeness;
}

}  // namespace verbatim

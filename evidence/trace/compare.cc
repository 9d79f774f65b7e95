#include "evidence/trace/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "evidence/trace/thin.h"
#include "pipeline/spec/schema.h"

namespace verbatim {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Differences {
  void Add(std::string text, double size) {
    texts.push_back(std::move(text));
    deviation = std::max(deviation, size);
  }

  template <typename Number>
  void Compare(std::string_view what, Number expected, Number actual) {
    const bool finite = std::isfinite(expected) && std::isfinite(actual);
    const double wide = expected;
    if (finite && std::bit_cast<uint64_t>(wide) == std::bit_cast<uint64_t>(double{actual})) return;
    const double change = actual - wide;
    Add(absl::StrFormat("%s is %s, not %s (%+.2g)", what, ShortestText(actual),
                        ShortestText(expected), change),
        finite ? std::abs(change) / std::max(1.0, std::abs(wide)) : kInfinity);
  }

  std::vector<std::string> texts;
  double deviation = 0;  // The largest, on the scale of the tolerance.
};

std::string MetricNames(const StepRecord& step) {
  return absl::StrJoin(step.validation(), ", ",
                       [](std::string* out, const Metric& metric) { *out += metric.name(); });
}

Differences CompareStep(const StepRecord& expected, const StepRecord& actual) {
  Differences found;
  found.Compare("loss", expected.loss(), actual.loss());
  found.Compare("grad_norm", expected.grad_norm(), actual.grad_norm());
  if (std::ranges::equal(expected.validation(), actual.validation(), {}, &Metric::name,
                         &Metric::name)) {
    for (int i = 0; i < expected.validation_size(); ++i) {
      found.Compare("validation " + expected.validation(i).name(), expected.validation(i).value(),
                    actual.validation(i).value());
    }
  } else {
    found.Add(
        absl::StrCat("it validates [", MetricNames(actual), "], not [", MetricNames(expected), "]"),
        kInfinity);
  }
  if (expected.has_state() && expected.state() != actual.state()) {
    found.Add(
        absl::StrCat("state is ", actual.has_state() ? actual.state().substr(0, 16) : "missing",
                     ", not ", expected.state().substr(0, 16)),
        0);
  }
  return found;
}

int64_t StepBefore(const Curve& curve, int index) {
  return index > 0 ? curve.step(index - 1).number() : 0;
}

Differences CompareRecord(const Curve& expected, int index, const Curve& actual) {
  const StepRecord& wanted = expected.step(index);
  const StepRecord* step = RecordOf(actual, wanted.number());
  Differences found;
  if (step == nullptr) {
    found.Add(wanted.number() < LastStep(actual)
                  ? "the curve leaves it out"
                  : absl::StrCat("the curve ends after ", LastStep(actual), " of ",
                                 LastStep(expected), " steps"),
              kInfinity);
    return found;
  }
  found = CompareStep(wanted, *step);
  if (wanted.has_mean_loss()) {
    const std::optional<double> mean =
        MeanLoss(actual, StepBefore(expected, index), step->number());
    if (mean) found.Compare("mean_loss", wanted.mean_loss(), *mean);
  }
  return found;
}

}  // namespace

bool AgreesAt(const Curve& expected, int index, const Curve& actual) {
  return CompareRecord(expected, index, actual).texts.empty();
}

Comparison CompareCurves(const Curve& expected, const Curve& actual, double tolerance) {
  if (expected.step().empty()) return {1, 1, "There is no step to compare against."};
  Comparison comparison;
  double largest = 0;
  for (int i = 0; i < expected.step_size() && StepBefore(expected, i) <= LastStep(actual); ++i) {
    const int64_t number = expected.step(i).number();
    const Differences found = CompareRecord(expected, i, actual);
    if (!found.texts.empty() && comparison.identical()) {
      const int64_t before = StepBefore(expected, i);
      comparison.first_difference = number;
      comparison.summary = absl::StrCat(
          "First difference at step ", number,
          number > before + 1 ? absl::StrCat(", the next on record after step ", before) : "", ": ",
          absl::StrJoin(found.texts, "; "));
    }
    if (!(found.deviation <= tolerance) && comparison.within_tolerance()) {
      comparison.first_outside_tolerance = number;
    }
    largest = std::max(largest, found.deviation);
  }
  if (comparison.identical()) {
    comparison.summary = absl::StrCat(
        "All ", expected.step_size(), " steps",
        IsThin(expected) ? absl::StrCat(" on record, of ", LastStep(expected), ",") : "",
        " agree bit for bit.");
  } else if (comparison.within_tolerance()) {
    absl::StrAppendFormat(&comparison.summary,
                          ". Up to step %d the curve is within the tolerance of %g (at most %.2g).",
                          LastStep(expected), tolerance, largest);
  } else {
    absl::StrAppendFormat(
        &comparison.summary, ". The curve leaves the tolerance of %g at step %d%s.", tolerance,
        comparison.first_outside_tolerance,
        std::isfinite(largest) ? absl::StrFormat(" (by up to %.2g)", largest) : "");
  }
  return comparison;
}

Curve WithCommonStates(const Curve& expected, const Curve& actual) {
  Curve common;
  for (int i = 0; i < expected.step_size(); ++i) {
    const int64_t number = expected.step(i).number();
    const StepRecord* other = RecordOf(actual, number);
    if (other == nullptr && number < LastStep(actual)) continue;
    const bool same_stretch = LastStep(common) == StepBefore(expected, i);
    StepRecord& step = *common.add_step() = expected.step(i);
    if (other != nullptr && !other->has_state()) step.clear_state();
    if (!same_stretch) step.clear_mean_loss();
  }
  return common;
}

}  // namespace verbatim

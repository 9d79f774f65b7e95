#include "pipeline/trace/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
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
  if (expected.number() != actual.number()) {
    found.Add(absl::StrCat("it has the number ", actual.number()), kInfinity);
  }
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

}  // namespace

std::string StepDifference(const StepRecord& expected, const StepRecord& actual) {
  return absl::StrJoin(CompareStep(expected, actual).texts, "; ");
}

Comparison CompareCurves(const Curve& expected, const Curve& actual, double tolerance) {
  if (expected.step().empty()) return {1, 1, "There is no step to compare against."};
  Comparison comparison;
  double largest = 0;
  for (int i = 0; i < expected.step_size() && i <= actual.step_size(); ++i) {
    Differences found;
    if (i < actual.step_size()) {
      found = CompareStep(expected.step(i), actual.step(i));
    } else {
      found.Add(absl::StrCat("the curve ends after ", i, " of ", expected.step_size(), " steps"),
                kInfinity);
    }
    if (!found.texts.empty() && comparison.identical()) {
      comparison.first_difference = i + 1;
      comparison.summary =
          absl::StrCat("First difference at step ", i + 1, ": ", absl::StrJoin(found.texts, "; "));
    }
    if (!(found.deviation <= tolerance) && comparison.within_tolerance()) {
      comparison.first_outside_tolerance = i + 1;
    }
    largest = std::max(largest, found.deviation);
  }
  if (comparison.identical()) {
    comparison.summary = absl::StrCat("All ", expected.step_size(), " steps agree bit for bit.");
  } else if (comparison.within_tolerance()) {
    absl::StrAppendFormat(&comparison.summary,
                          ". Up to step %d the curve is within the tolerance of %g (at most %.2g).",
                          expected.step_size(), tolerance, largest);
  } else {
    absl::StrAppendFormat(
        &comparison.summary, ". The curve leaves the tolerance of %g at step %d%s.", tolerance,
        comparison.first_outside_tolerance,
        std::isfinite(largest) ? absl::StrFormat(" (by up to %.2g)", largest) : "");
  }
  return comparison;
}

Curve WithCommonStates(Curve expected, const Curve& actual) {
  for (int i = 0; i < std::min(expected.step_size(), actual.step_size()); ++i) {
    if (!actual.step(i).has_state()) expected.mutable_step(i)->clear_state();
  }
  return expected;
}

}  // namespace verbatim

#include "analysis/page/baseline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analysis/page/charts.h"
#include "base/text.h"
#include "pipeline/spec/differing_fields.h"
#include "pipeline/spec/schema.h"

namespace verbatim::page {
namespace {

constexpr size_t kMostFieldsNamed = 4;
constexpr int kMostColours = 7;

std::string OtherSpecText(const Experiment& baseline, const Experiment& spec) {
  std::vector<std::string> parts;
  for (const DifferingField& field : DifferingFields({&baseline, &spec})) {
    if (!field.in_id) continue;
    parts.push_back(absl::StrCat(field.path, " is ", field.values[1], ", not ", field.values[0]));
  }
  if (parts.size() > kMostFieldsNamed) {
    parts[kMostFieldsNamed] = absl::StrCat("and ", parts.size() - kMostFieldsNamed, " more");
    parts.resize(kMostFieldsNamed + 1);
  }
  return absl::StrJoin(parts, "; ");
}

double Deviation(double recorded, double value) {
  return (value - recorded) / std::max(1.0, std::abs(recorded));
}

bool IsWithin(const StepRecord& recorded, const StepRecord& step, double tolerance) {
  const auto close = [&](double a, double b) { return std::abs(Deviation(a, b)) <= tolerance; };
  return close(recorded.loss(), step.loss()) && close(recorded.grad_norm(), step.grad_norm()) &&
         std::ranges::equal(recorded.validation(), step.validation(), close, &Metric::value,
                            &Metric::value);
}

// Empty if there is none.
std::string Difference(const StepRecord& recorded, const StepRecord& step) {
  const std::string start = absl::StrCat("First at step ", step.number(), ": the ");
  if (recorded.loss() != step.loss()) {
    return absl::StrCat(start, "loss is ", ShortestText(step.loss()), ", not ",
                        ShortestText(recorded.loss()), ".");
  }
  if (recorded.grad_norm() != step.grad_norm()) return start + "gradient's norm differs.";
  if (!IsWithin(recorded, step, 0)) return start + "validation differs.";
  const bool states = recorded.has_state() && step.has_state();
  return states && recorded.state() != step.state() ? start + "state differs." : "";
}

}  // namespace

Check CheckAgainst(const RunInfo& baseline, double tolerance, const RunInfo& run) {
  Check check;
  check.tolerance = tolerance;
  if (baseline.id() != run.id()) {
    check.agreement = Agreement::kOtherSpec;
    check.detail = OtherSpecText(baseline.spec(), run.spec());
    return check;
  }
  const int64_t group = ((baseline.curve().step_size() - 1) / kMaxVertices) + 1;
  int64_t common = 0;
  int64_t first_outside = 0;
  const auto& steps = run.curve().step();
  for (const StepRecord& recorded : baseline.curve().step()) {
    const auto step = std::ranges::lower_bound(steps, recorded.number(), {}, &StepRecord::number);
    if (step == steps.end() || step->number() != recorded.number()) continue;
    if (check.detail.empty()) check.detail = Difference(recorded, *step);
    if (first_outside == 0 && !IsWithin(recorded, *step, tolerance)) first_outside = step->number();
    const double y = Deviation(recorded.loss(), step->loss());
    const Vertex vertex = {static_cast<double>(step->number()), y, y, y};
    if (common++ % group == 0) check.deviations.push_back(vertex);
    if (std::abs(y) >= std::abs(check.deviations.back().y)) check.deviations.back() = vertex;
  }

  const bool results = baseline.has_result() && run.has_result();
  check.agreement = Agreement::kDiffers;
  if (common == 0) {
    check.detail = "They have no step in common.";
  } else if (first_outside > 0) {
    absl::StrAppend(&check.detail, " Outside the tolerance at step ", first_outside, ".");
  } else if (!check.detail.empty()) {
    check.agreement = Agreement::kWithinTolerance;
  } else if (results && baseline.result() != run.result()) {
    check.detail = "The curves agree, but the results do not: the weights differ.";
  } else {
    check.agreement = Agreement::kIdentical;
    check.detail =
        absl::StrCat("All ", CountText(common), " steps that both hold agree bit for bit",
                     results ? ", and so do the results." : "; no result is compared.");
  }
  return check;
}

std::string AgreementText(Agreement agreement) {
  switch (agreement) {
    case Agreement::kIdentical:
      return "identical";
    case Agreement::kWithinTolerance:
      return "within tolerance";
    case Agreement::kDiffers:
      return "differs";
    case Agreement::kOtherSpec:
      return "another spec";
    case Agreement::kUnreadable:
      break;
  }
  return "not read";
}

Figure ToleranceChart(const std::vector<Check>& checks) {
  Figure figure = {"tolerance", "step", "loss \u2212 baseline, scaled", "", false, {}};
  Line identical;
  int identical_count = 0;
  double tolerance = 1;
  double last = 1;
  for (const Check& check : checks) {
    if (check.deviations.empty()) continue;
    tolerance = std::min(tolerance, check.tolerance);
    last = std::max(last, check.deviations.back().x);
    if (check.agreement != Agreement::kIdentical) {
      const int colour = static_cast<int>(figure.lines.size()) + 1;
      figure.lines.push_back({colour < kMostColours ? check.name : "",
                              colour < kMostColours ? colour : kGrey, check.deviations});
    } else if (++identical_count == 1) {
      identical = {check.name, 0, check.deviations};
    } else {
      identical.label = absl::StrCat(identical_count, " identical runs");
    }
  }
  if (identical_count > 0) figure.lines.push_back(std::move(identical));
  if (figure.lines.empty()) return figure;
  figure.lines.insert(
      figure.lines.begin(),
      {"", kGrey, {{1, 0, -tolerance, tolerance}, {last, 0, -tolerance, tolerance}}});
  figure.note = absl::StrFormat(
      "Shaded: the tolerance of \u00b1%g. Differences are divided by the baseline's loss where "
      "that exceeds 1.",
      tolerance);
  return figure;
}

}  // namespace verbatim::page

#include "pipeline/train/metrics_csv.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

// The C++ standard fixes these digits: the fewest that read back exactly, in any locale.
template <typename Number>
std::string Shortest(Number value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace

std::string FormatMetricsCsv(const Plan& plan, const Curve& curve) {
  std::string text = "step,epoch,learning_rate,train_loss,grad_norm";
  const auto validated = std::ranges::find_if(
      curve.step(), [](const StepRecord& step) { return !step.validation().empty(); });
  int metrics = 0;
  if (validated != curve.step().end()) {
    metrics = validated->validation_size();
    for (const Metric& metric : validated->validation()) text += ",val_" + metric.name();
  }
  text += '\n';
  for (const StepRecord& step : curve.step()) {
    absl::StrAppend(&text, step.number(), ",", plan.EpochOf(step.number()), ",",
                    Shortest(plan.LearningRate(step.number())), ",", Shortest(step.loss()), ",",
                    Shortest(step.grad_norm()));
    for (int i = 0; i < metrics; ++i) {
      text += ',';
      if (i < step.validation_size()) text += Shortest(step.validation(i).value());
    }
    text += '\n';
  }
  return text;
}

}  // namespace verbatim

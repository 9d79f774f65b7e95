#include "pipeline/report/curve.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "pipeline/spec/schema.h"

namespace verbatim {

std::optional<double> Validated(const StepRecord& step, std::string_view metric) {
  for (const Metric& measured : step.validation()) {
    if (measured.name() == metric) return measured.value();
  }
  return std::nullopt;
}

EpochSummary EpochUpTo(const Curve& curve, int64_t step, int64_t steps_per_epoch) {
  const int64_t epochs_before = (step - 1) / steps_per_epoch;
  const auto begin = static_cast<int>(epochs_before * steps_per_epoch);
  const auto end = static_cast<int>(step);
  double sum = 0;
  for (int i = begin; i < end; ++i) sum += curve.step(i).loss();
  return {.number = epochs_before + 1,
          .train_loss = sum / (end - begin),
          .val_loss = Validated(curve.step(end - 1), "loss"),
          .val_accuracy = Validated(curve.step(end - 1), "accuracy")};
}

std::vector<EpochSummary> Epochs(const Curve& curve, int64_t steps_per_epoch) {
  std::vector<EpochSummary> epochs;
  for (int64_t step = steps_per_epoch; step <= curve.step_size(); step += steps_per_epoch) {
    epochs.push_back(EpochUpTo(curve, step, steps_per_epoch));
  }
  return epochs;
}

bool Overfits(const EpochSummary& epoch) {
  return epoch.val_loss && *epoch.val_loss - epoch.train_loss > 0.5 * epoch.train_loss;
}

Verdict JudgeTarget(const Experiment& spec, const StepRecord& last_step) {
  if (!spec.has_target()) return {};
  const Target& target = spec.target();
  const std::optional<double> value = Validated(last_step, target.metric());
  if (!value) {
    std::string text = absl::StrCat("not judged: \"", target.metric(), "\" is none of");
    for (const Metric& metric : last_step.validation()) absl::StrAppend(&text, " ", metric.name());
    return {std::nullopt, text};
  }
  const bool upper = target.has_at_most();
  const bool met = upper ? *value <= target.at_most() : *value >= target.at_least();
  return {met, absl::StrCat(met ? "met" : "missed", ": validation ", target.metric(), " is ",
                            LossText(value), " and should be at ", upper ? "most " : "least ",
                            ShortestText(upper ? target.at_most() : target.at_least()))};
}

std::string LossText(std::optional<double> loss) {
  return loss ? absl::StrFormat("%.4f", *loss) : "-";
}

}  // namespace verbatim

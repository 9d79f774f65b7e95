#include "pipeline/run/sound_choice.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/strip.h"
#include "base/status.h"
#include "pipeline/train/best_validation.h"

namespace verbatim {
namespace {

enum class Better : uint8_t { kLower, kHigher, kUnknown };

// A model of the user's own may name its metrics as it likes, so only the usual names count.
Better BetterOf(std::string_view metric) {
  absl::ConsumePrefix(&metric, "train_split_");
  for (const char* name : {"perplexity", "bits_per_character", "rmse", "mae", "absolute_error"}) {
    if (metric == name) return Better::kLower;
  }
  if (metric == "loss" || metric.starts_with("loss_") || metric.ends_with("_loss"))
    return Better::kLower;
  if (metric == "auc" || metric.ends_with("accuracy") || metric.ends_with("reward"))
    return Better::kHigher;
  return Better::kUnknown;
}

absl::Status Check(std::string_view field, std::string_view metric, bool seeks_high,
                   std::string_view other_way) {
  if (metric.starts_with("test_split_")) {
    return BadInput(field, " would choose by ", metric,
                    ", and the test split would then no longer ", "be held out; choose by ",
                    absl::StripPrefix(metric, "test_split_"), ", which is of the validation split");
  }
  if (BetterOf(metric) != (seeks_high ? Better::kLower : Better::kHigher)) return absl::OkStatus();
  return BadInput(field, " would prefer a worse ", metric, "; write ", other_way);
}

}  // namespace

absl::Status CheckChoiceIsSound(const Experiment& spec) {
  if (spec.validation().has_keep_best()) {
    const Validation::KeepBest& rule = spec.validation().keep_best();
    VERBATIM_RETURN_IF_ERROR(Check("validation.keep_best", MetricOf(rule), rule.has_highest(),
                                   rule.has_highest() ? "lowest" : "highest"));
  }
  if (!spec.has_stop_at()) return absl::OkStatus();
  const bool high = spec.stop_at().has_at_least();
  return Check("stop_at", spec.stop_at().metric(), high, high ? "at_most" : "at_least");
}

}  // namespace verbatim

#include "pipeline/energy/budget.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "pipeline/energy/totals.h"

namespace verbatim::energy {
namespace {

// Any counter that works has been refreshed by then.
constexpr double kSecondsToAdvance = 2;
// Bounds the work after each epoch.
constexpr int64_t kMostEpochsBack = 100;

int64_t EpochsBetweenValidations(const RunInfo& run) {
  const Validation& validation = run.spec().validation();
  if (validation.every_steps() == 0) return validation.every_epochs();
  return ((validation.every_steps() - 1) / run.steps_per_epoch()) + 1;
}

std::optional<BudgetStop> Exceeded(std::string_view name, double limit, double expected) {
  if (expected < limit) return std::nullopt;
  BudgetStop stop;
  stop.set_budget(name);
  stop.set_limit(limit);
  stop.set_expected(expected);
  return stop;
}

}  // namespace

absl::Status CheckMeasured(const Budget& budget, const RunInfo& run) {
  if (!budget.joules && !budget.cost) return absl::OkStatus();
  const std::string_view flag = budget.joules ? "--max_energy" : "--max_cost";
  const Totals totals = TotalsOf(run);
  if (!totals.gap.empty() ||
      (!totals.joules() && run.timing().total_seconds() > kSecondsToAdvance)) {
    return BadInput(
        flag, " needs the energy of the whole run, which is unavailable: ", totals.WhyUnavailable(),
        "; use --max_time", run.steps_done() > 0 ? ", or --rerun where there are counters" : "");
  }
  if (budget.cost && !budget.max_watts && !run.energy().rbegin()->has_max_watts()) {
    return BadInput("--max_cost prices time at the GPUs' highest power limit, and none is known; ",
                    "give --max_power WATTS");
  }
  return absl::OkStatus();
}

std::optional<BudgetStop> StopBeforeNextEpoch(const Budget& budget, const RunInfo& run) {
  const int64_t epochs = run.steps_done() / run.steps_per_epoch();
  const int64_t steps_left = run.total_steps() - run.steps_done();
  const double length =
      std::min(1.0, static_cast<double>(steps_left) / static_cast<double>(run.steps_per_epoch()));
  double next_seconds = 0;
  double next_joules = 0;
  const int64_t first =
      std::max<int64_t>(1, epochs + 1 - std::min(EpochsBetweenValidations(run), kMostEpochsBack));
  for (int64_t epoch = first; epoch <= epochs; ++epoch) {
    const double seconds = run.timing().epoch_seconds(static_cast<int>(epoch - 1));
    next_seconds = std::max(next_seconds, length * seconds);
    next_joules = std::max(next_joules, length * EpochJoules(run, epoch).value_or(0));
  }

  const double seconds = run.timing().total_seconds() + next_seconds;
  std::optional<BudgetStop> stop;
  if (budget.seconds) stop = Exceeded("time", *budget.seconds, seconds);
  if (stop || (!budget.joules && !budget.cost)) return stop;
  const Totals totals = TotalsOf(run);
  const double joules = totals.measured_joules + next_joules;
  if (budget.joules) stop = Exceeded("energy", *budget.joules, joules);
  if (stop || !budget.cost) return stop;
  const double counted = totals.joules() ? joules * CostJoules(totals) / *totals.joules() : 0;
  const double watts = budget.max_watts.value_or(run.energy().rbegin()->max_watts());
  return Exceeded("cost", *budget.cost, ZeusCost(budget.eta, counted, watts, seconds));
}

}  // namespace verbatim::energy

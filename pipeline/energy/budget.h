// Limits on what a whole run may spend, over all its segments.
#ifndef VERBATIM_PIPELINE_ENERGY_BUDGET_H_
#define VERBATIM_PIPELINE_ENERGY_BUDGET_H_

#include <optional>

#include "absl/status/status.h"
#include "pipeline/energy/power_profile.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim::energy {

struct Budget {
  bool any() const { return seconds || joules || cost; }

  std::optional<double> seconds;
  std::optional<double> joules;
  std::optional<double> cost;
  // The terms of the cost. The watts default to those of the run's last segment.
  double eta = kDefaultEta;
  std::optional<double> max_watts;
};

// InvalidArgument if the budget needs a measurement that the run lacks.
absl::Status CheckMeasured(const Budget& budget, const RunInfo& run);

// For a run at the end of an epoch that has passed CheckMeasured. The next epoch is expected to
// cost as much as the dearest of the last few, enough of them to include a validation.
std::optional<BudgetStop> StopBeforeNextEpoch(const Budget& budget, const RunInfo& run);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_BUDGET_H_

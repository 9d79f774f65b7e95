// A run's energy over all its segments. The run may come from a stranger's bundle.
#ifndef VERBATIM_PIPELINE_ENERGY_TOTALS_H_
#define VERBATIM_PIPELINE_ENERGY_TOTALS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/run/run_info.pb.h"

namespace verbatim::energy {

struct CounterTotal {
  CounterEnergy counter;
  int64_t steps = 0;  // That it measured.
};

struct Totals {
  // The run's energy; absent unless every step was measured and a counter advanced.
  std::optional<double> joules() const;
  // Why it is absent.
  std::string WhyUnavailable() const;

  // Why some steps were not measured. Empty if all were.
  std::string gap;
  // Of those that were.
  int64_t measured_steps = 0;
  double measured_joules = 0;
  std::map<CounterEnergy::Kind, double> by_kind;
  std::vector<CounterTotal> counters;
};

Totals TotalsOf(const RunInfo& run);

// Epochs count from 1. Absent unless all of its steps so far were measured.
std::optional<double> EpochJoules(const RunInfo& run, int64_t epoch);

// What the Zeus cost counts of the energy: that of the GPUs, or all of it if there are none.
double CostJoules(const Totals& totals);

// The run's, on its last segment's terms. Absent without energy or a highest power.
std::optional<double> ZeusCostOf(const RunInfo& run);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_TOTALS_H_

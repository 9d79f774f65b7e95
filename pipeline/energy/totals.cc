#include "pipeline/energy/totals.h"

#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "pipeline/energy/power_profile.h"

namespace verbatim::energy {
namespace {

// Whether the segments follow each other from the first step to the last.
bool CoversRun(const RunInfo& run) {
  int64_t done = 0;
  for (const SegmentEnergy& segment : run.energy()) {
    if (segment.first_step() < 1 || segment.first_step() - 1 != done || segment.last_step() < done)
      return false;
    done = segment.last_step();
  }
  return !run.energy().empty() && done == run.steps_done();
}

}  // namespace

std::optional<double> Totals::joules() const {
  if (!gap.empty() || !(measured_joules > 0) || std::isinf(measured_joules)) return std::nullopt;
  return measured_joules;
}

std::string Totals::WhyUnavailable() const {
  if (joules()) return "";
  return gap.empty() ? "the counters did not advance" : gap;
}

Totals TotalsOf(const RunInfo& run) {
  Totals totals;
  if (!CoversRun(run)) {
    totals.gap = "none is on record";
    return totals;
  }
  std::map<std::tuple<int, int, std::string>, CounterTotal> counters;
  const SegmentEnergy* unmeasured = nullptr;
  for (const SegmentEnergy& segment : run.energy()) {
    if (segment.has_unavailable()) {
      unmeasured = &segment;
      continue;
    }
    const int64_t steps = segment.last_step() - segment.first_step() + 1;
    totals.measured_steps += steps;
    for (const CounterEnergy& counter : segment.counter()) {
      CounterTotal& total = counters[{counter.rank(), counter.kind(), counter.name()}];
      const double before = total.counter.joules();
      total.counter = counter;
      total.counter.set_joules(before + counter.joules());
      total.steps += steps;
      totals.by_kind[counter.kind()] += counter.joules();
      totals.measured_joules += counter.joules();
    }
  }
  for (const auto& [key, total] : counters) totals.counters.push_back(total);
  if (unmeasured == nullptr) return totals;
  totals.gap = unmeasured->unavailable();
  if (totals.measured_steps > 0 || totals.gap.empty()) {
    totals.gap = absl::StrCat(run.steps_done() - totals.measured_steps, " of ", run.steps_done(),
                              " steps were not measured (", totals.gap, ")");
  }
  return totals;
}

std::optional<double> EpochJoules(const RunInfo& run, int64_t epoch) {
  if (run.steps_per_epoch() < 1 || !CoversRun(run)) return std::nullopt;
  const auto epoch_of = [&](int64_t step) { return ((step - 1) / run.steps_per_epoch()) + 1; };
  std::optional<double> joules;
  for (const SegmentEnergy& segment : run.energy()) {
    const int64_t index = epoch - epoch_of(segment.first_step());
    if (index < 0 || epoch > epoch_of(segment.last_step())) continue;
    if (index >= segment.epoch_joules_size()) return std::nullopt;
    joules = joules.value_or(0) + segment.epoch_joules(static_cast<int>(index));
  }
  return joules;
}

double CostJoules(const Totals& totals) {
  const auto gpus = totals.by_kind.find(CounterEnergy::GPU);
  return gpus == totals.by_kind.end() ? totals.measured_joules : gpus->second;
}

std::optional<double> ZeusCostOf(const RunInfo& run) {
  const Totals totals = TotalsOf(run);
  if (!totals.joules() || !run.energy().rbegin()->has_max_watts()) return std::nullopt;
  const SegmentEnergy& last = *run.energy().rbegin();
  return ZeusCost(last.eta(), CostJoules(totals), last.max_watts(), run.timing().total_seconds());
}

}  // namespace verbatim::energy

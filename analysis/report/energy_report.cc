#include "analysis/report/energy_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "pipeline/energy/totals.h"

namespace verbatim {
namespace {

std::optional<double> IfPositive(std::optional<double> joules) {
  return joules > 0 && std::isfinite(*joules) ? joules : std::nullopt;
}

std::string PartText(const RunInfo& run, CounterEnergy::Kind kind, double joules) {
  int64_t steps = 0;
  for (const SegmentEnergy& segment : run.energy()) {
    if (std::ranges::count(segment.counter(), kind, &CounterEnergy::kind) == 0) continue;
    steps += segment.last_step() - segment.first_step() + 1;
  }
  if (!IfPositive(joules)) return KindText(kind) + " did not advance";
  return absl::StrCat(KindText(kind), " ", JoulesText(joules),
                      steps < run.steps_done() ? absl::StrCat(" in ", steps, " of the steps") : "");
}

}  // namespace

const PowerChoice* LastPowerChoice(const RunInfo& run) {
  const bool managed = !run.energy().empty() && run.energy().rbegin()->has_power();
  return managed ? &run.energy().rbegin()->power() : nullptr;
}

std::set<std::string> LeftOut(const RunInfo& run) {
  std::set<std::string> reasons;
  for (const SegmentEnergy& segment : run.energy()) {
    reasons.insert(segment.left_out().begin(), segment.left_out().end());
  }
  return reasons;
}

std::string JoulesText(std::optional<double> joules) {
  if (!IfPositive(joules)) return "-";
  constexpr auto kUnits = std::to_array<std::string_view>({"mJ", "J", "kJ", "MJ", "GJ"});
  double size = *joules * 1e3;
  size_t unit = 0;
  for (; size >= 999.5 && unit + 1 < kUnits.size(); ++unit) size /= 1e3;
  return absl::StrFormat("%.3g %s", size, kUnits[unit]);
}

std::string KindText(CounterEnergy::Kind kind) { return CounterEnergy::Kind_Name(kind); }

std::string EnergyText(const RunInfo& run) {
  const energy::Totals totals = energy::TotalsOf(run);
  if (!totals.joules()) {
    const bool partly = IfPositive(totals.measured_joules).has_value();
    return absl::StrCat("unavailable: ", totals.WhyUnavailable(),
                        partly ? "; the others took " + JoulesText(totals.measured_joules) : "");
  }
  std::vector<std::string> parts;
  parts.reserve(totals.by_kind.size());
  for (const auto& [kind, joules] : totals.by_kind) parts.push_back(PartText(run, kind, joules));
  std::string text =
      absl::StrCat(JoulesText(totals.joules()), " (", absl::StrJoin(parts, ", "), ")");
  for (const std::string& reason : LeftOut(run)) absl::StrAppend(&text, "; left out: ", reason);
  return text;
}

std::string PowerLimitText(const RunInfo& run) {
  const PowerChoice* choice = LastPowerChoice(run);
  if (choice == nullptr) return "";
  if (!choice->has_watts()) {
    return absl::StrCat("none chosen: only ", choice->measurement_size(), " of ",
                        choice->candidates(), " limits were measured in time");
  }
  if (choice->candidates() == 1) return absl::StrCat(choice->watts(), " W");
  return absl::StrCat(choice->watts(), " W, the best of ", choice->candidates(), " for the goal \"",
                      choice->goal(), "\"");
}

std::string BudgetText(const RunInfo& run) {
  if (!run.has_budget_stop()) return "";
  const BudgetStop& stop = run.budget_stop();
  const auto amount = [&](double value) {
    if (stop.budget() != "time") return JoulesText(value);
    return value < 10 ? absl::StrFormat("%.3g s", value) : DurationText(value);
  };
  return absl::StrCat("not reached: the next epoch would bring the ", stop.budget(), " to ",
                      amount(stop.expected()), ", and the budget is ", amount(stop.limit()),
                      "; a larger one, or none, resumes here");
}

std::optional<double> EpochEnergy(const RunInfo& run, int64_t epoch) {
  return IfPositive(energy::EpochJoules(run, epoch));
}

PhaseJoules PhaseEnergies(const RunInfo& run) {
  PhaseJoules phases;
  if (!energy::TotalsOf(run).joules()) return phases;
  for (const SegmentEnergy& segment : run.energy()) {
    for (const PhaseEnergy& phase : segment.phase()) {
      if (IfPositive(phase.joules())) phases[{phase.rank(), phase.phase()}] += phase.joules();
    }
  }
  return phases;
}

}  // namespace verbatim

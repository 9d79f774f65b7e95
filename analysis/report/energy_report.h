// A run's energy, power limit and early stop, as text. Energy is never shown as 0.
#ifndef VERBATIM_ANALYSIS_REPORT_ENERGY_REPORT_H_
#define VERBATIM_ANALYSIS_REPORT_ENERGY_REPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "pipeline/run/run_info.pb.h"

namespace verbatim {

// Three digits and a unit, such as "1.25 kJ"; "-" for none.
std::string JoulesText(std::optional<double> joules);

// "CPU", "DRAM" or "GPU".
std::string KindText(CounterEnergy::Kind kind);

// The total and its parts, or "unavailable" and why.
std::string EnergyText(const RunInfo& run);
// Empty unless the last segment managed the limit.
std::string PowerLimitText(const RunInfo& run);
// Empty unless a budget holds the run back.
std::string BudgetText(const RunInfo& run);

// Absent unless it was measured throughout and is above 0.
std::optional<double> EpochEnergy(const RunInfo& run, int64_t epoch);

// Of each rank and phase that has any, if the whole run was measured.
using PhaseJoules = std::map<std::pair<int, std::string>, double>;
PhaseJoules PhaseEnergies(const RunInfo& run);

// The reasons for which counters were left out.
std::set<std::string> LeftOut(const RunInfo& run);
// Null unless the last segment managed the limit.
const PowerChoice* LastPowerChoice(const RunInfo& run);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_REPORT_ENERGY_REPORT_H_

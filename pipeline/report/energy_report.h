// A run's energy, power limit and early stop, as text and as JSON. Energy is never shown as 0.
#ifndef VERBATIM_PIPELINE_REPORT_ENERGY_REPORT_H_
#define VERBATIM_PIPELINE_REPORT_ENERGY_REPORT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "pipeline/report/text.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim {

// Three digits and a unit, such as "1.25 kJ"; "-" for none.
std::string JoulesText(std::optional<double> joules);

// "CPU", "DRAM" or "GPU".
std::string KindText(CounterEnergy::Kind kind);

// The total and its parts, or "unavailable" and why.
std::string EnergyText(const RunInfo& run);
// Empty unless the last leg managed the limit.
std::string PowerLimitText(const RunInfo& run);
// Empty unless a budget holds the run back.
std::string BudgetText(const RunInfo& run);

// Absent unless it was measured throughout and is above 0.
std::optional<double> EpochEnergy(const RunInfo& run, int64_t epoch);

// Of each rank and phase that has any, if the whole run was measured.
using PhaseJoules = std::map<std::pair<int, std::string>, double>;
PhaseJoules PhaseEnergies(const RunInfo& run);

// The keys for every form of a run's JSON, and those that only results.json has.
void AddEnergyKeys(const RunInfo& run, JsonObject& json);
void AddEnergyDetails(const RunInfo& run, JsonObject& json);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_REPORT_ENERGY_REPORT_H_

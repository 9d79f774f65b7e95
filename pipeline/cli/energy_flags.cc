#include "pipeline/cli/energy_flags.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/io/file.h"
#include "base/io/partial_files.h"
#include "base/status.h"
#include "pipeline/cli/console.h"
#include "pipeline/energy/power_profile.h"

namespace verbatim {
namespace {

using energy::PowerGoal;

constexpr auto kTimeUnits =
    std::to_array<Unit>({{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
constexpr auto kEnergyUnits =
    std::to_array<Unit>({{"J", 1}, {"kJ", 1e3}, {"MJ", 1e6}, {"Wh", 3600}, {"kWh", 3.6e6}});
constexpr auto kPowerUnits = std::to_array<Unit>({{"W", 1}, {"kW", 1e3}});
constexpr uint64_t kMaxSteps = 1'000'000;

absl::StatusOr<energy::Budget> ReadBudget(const Arguments& flags) {
  energy::Budget budget;
  VERBATIM_ASSIGN_OR_RETURN(budget.seconds, flags.Amount("max_time", kTimeUnits));
  VERBATIM_ASSIGN_OR_RETURN(budget.joules, flags.Amount("max_energy", kEnergyUnits));
  VERBATIM_ASSIGN_OR_RETURN(budget.cost, flags.Amount("max_cost", kEnergyUnits));
  VERBATIM_ASSIGN_OR_RETURN(budget.max_watts, flags.Amount("max_power", kPowerUnits));
  VERBATIM_ASSIGN_OR_RETURN(budget.eta, flags.Number("eta", budget.eta, 0, 1));
  return budget;
}

absl::Status ReadProfile(const std::string& path, energy::PowerOptions& power) {
  power.profile_path = path;
  const absl::StatusOr<std::string> bytes = ReadFile(path, energy::kMaxProfileBytes);
  if (absl::IsNotFound(bytes.status())) {
    if (PendingFile::Create(PartialPath(path, UniqueName())).ok()) return absl::OkStatus();
    return BadInput("--power_profile: cannot create ", path,
                    "; its directory must exist and be writable");
  }
  if (!bytes.ok()) return BadInput("--power_profile: ", bytes.status().message());
  const auto profile = energy::ParsePowerProfile(*bytes);
  if (!profile.ok()) {
    return BadInput(path, ": ", profile.status().message(),
                    "; mend the file, or remove it to measure anew");
  }
  power.profile = *profile;
  return absl::OkStatus();
}

absl::StatusOr<PowerGoal> ReadGoal(const Arguments& flags, double eta) {
  const auto* name = std::ranges::find(PowerGoal::kNames, flags.Text("power_goal"));
  if (name == PowerGoal::kNames.end()) {
    return BadInput("--power_goal takes one of ", absl::StrJoin(PowerGoal::kNames, ", "), ", not ",
                    flags.Text("power_goal"));
  }
  PowerGoal goal = {static_cast<PowerGoal::Kind>(name - PowerGoal::kNames.begin()), eta};
  VERBATIM_ASSIGN_OR_RETURN(goal.max_slowdown,
                            flags.Number("max_slowdown", goal.max_slowdown, 1, 100));
  return goal;
}

absl::StatusOr<energy::PowerOptions> ReadPower(const Arguments& flags, double eta) {
  energy::PowerOptions power;
  VERBATIM_ASSIGN_OR_RETURN(power.goal, ReadGoal(flags, eta));
  VERBATIM_ASSIGN_OR_RETURN(power.limits, flags.Counts("power_limits", energy::kMaxWatts));
  if (std::set(power.limits.begin(), power.limits.end()).size() < power.limits.size()) {
    return BadInput("--power_limits names a limit twice");
  }
  if (flags.Has("power_limits") && flags.Has("power_interval")) {
    return BadInput("give --power_limits or --power_interval, not both");
  }
  VERBATIM_ASSIGN_OR_RETURN(power.interval, flags.Count("power_interval", power.interval, 1, 1000));
  VERBATIM_ASSIGN_OR_RETURN(power.wait, flags.Count("power_wait", power.wait, 0, kMaxSteps));
  VERBATIM_ASSIGN_OR_RETURN(power.warmup, flags.Count("power_warmup", power.warmup, 0, kMaxSteps));
  VERBATIM_ASSIGN_OR_RETURN(power.measure,
                            flags.Count("power_measure", power.measure, 1, kMaxSteps));
  if (!flags.Has("power_profile")) return power;
  if (flags.words().size() > 1) return BadInput("--power_profile is for one experiment at a time");
  VERBATIM_RETURN_IF_ERROR(ReadProfile(flags.Text("power_profile"), power));
  return power;
}

}  // namespace

energy::MeterOptions MeterOfEnvironment() {
  energy::MeterOptions options;
  if (const char* directory = std::getenv("VERBATIM_POWERCAP_DIR");
      directory != nullptr && *directory != '\0') {
    options.powercap = directory;
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) options.gpus.visible = visible;
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  options.gpus.in_bus_order = order != nullptr && std::string_view(order) == "PCI_BUS_ID";
  return options;
}

absl::StatusOr<energy::MeterOptions> ReadMeterOptions(const Arguments& flags) {
  energy::MeterOptions options = MeterOfEnvironment();
  options.warn = Warn;
  options.guard_program = "/proc/self/exe";
  VERBATIM_ASSIGN_OR_RETURN(options.budget, ReadBudget(flags));
  if (flags.Has("max_slowdown") && flags.Text("power_goal") != "slowdown") {
    return BadInput("--max_slowdown needs --power_goal slowdown");
  }
  if (flags.Has("power_goal")) {
    VERBATIM_ASSIGN_OR_RETURN(options.power, ReadPower(flags, options.budget.eta));
    return options;
  }
  for (const char* flag : {"power_limits", "power_interval", "power_wait", "power_warmup",
                           "power_measure", "power_profile"}) {
    if (flags.Has(flag))
      return BadInput("--", flag, " needs --power_goal, such as --power_goal cost");
  }
  return options;
}

}  // namespace verbatim

// Choosing a power limit from measurements, as Zeus does. All power is in watts. Zeus's file is
//   {"measurements": [{"power_limit": WATTS, "energy": JOULES, "time": SECONDS}, ...]}
#ifndef VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_
#define VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "nlohmann/json_fwd.hpp"
#include "pipeline/run/energy.pb.h"

namespace verbatim::energy {

inline constexpr double kDefaultEta = 0.5;

// In joules: energy, and time at the price of the highest power.
constexpr double ZeusCost(double eta, double joules, double max_watts, double seconds) {
  return (eta * joules) + ((1 - eta) * max_watts * seconds);
}

struct PowerGoal {
  enum class Kind : uint8_t { kEnergy, kTime, kCost, kSlowdown };
  static constexpr auto kNames =
      std::to_array<std::string_view>({"energy", "time", "cost", "slowdown"});

  Kind kind = Kind::kCost;
  double eta = kDefaultEta;   // Of kCost, in [0, 1].
  double max_slowdown = 1.1;  // Of kSlowdown, at least 1.
};

// `profile` is not empty, and its energy is that of `gpus` GPUs. Of equals, the first is chosen.
int ChooseLimit(const PowerGoal& goal, std::span<const PowerMeasurement> profile, int gpus);

inline constexpr size_t kMaxProfileBytes = 1 << 20;
inline constexpr int kMaxWatts = 100'000;

// At least one measurement, each of another limit, and all numbers positive. Other keys are passed
// over. Every error is InvalidArgument.
absl::StatusOr<std::vector<PowerMeasurement>> ParsePowerProfile(std::string_view bytes);

// On one line.
nlohmann::ordered_json PowerProfileJson(std::span<const PowerMeasurement> profile);
std::string PowerProfileText(std::span<const PowerMeasurement> profile);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_

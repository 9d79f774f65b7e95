// Zeus's file of measurements by power limit:
//   {"measurements": [{"power_limit": WATTS, "energy": JOULES, "time": SECONDS}, ...]}
#ifndef VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_
#define VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/measure/energy.pb.h"

namespace verbatim::energy {

inline constexpr size_t kMaxProfileBytes = 1 << 20;
inline constexpr int kMaxWatts = 100'000;

// At least one measurement, each of another limit, and all numbers positive. Other keys are passed
// over. Every error is InvalidArgument.
absl::StatusOr<std::vector<PowerMeasurement>> ParsePowerProfile(std::string_view bytes);

// On one line.
std::string PowerProfileJson(std::span<const PowerMeasurement> profile);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_POWER_PROFILE_H_

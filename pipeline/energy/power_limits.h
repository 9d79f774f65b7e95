// Sole control of some GPUs' power limit, which is put back however this process ends. No signal
// handler may call NVML, and none sees SIGKILL, so a guard process waits for that end.
#ifndef VERBATIM_PIPELINE_ENERGY_POWER_LIMITS_H_
#define VERBATIM_PIPELINE_ENERGY_POWER_LIMITS_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "pipeline/energy/gpu.h"

namespace verbatim::energy {

using Warning = std::function<void(std::string_view)>;

// A program that gets this as its first argument must pass the rest to GuardPowerLimits.
inline constexpr std::string_view kGuardArgument = "--guard_power_limits";

class PowerLimits {
 public:
  // Fails unless the GPUs have one range of limits, and no other run of this user controls one.
  // `guard_program` may be empty, for no guard.
  static absl::StatusOr<std::unique_ptr<PowerLimits>> Take(std::vector<Gpu> gpus,
                                                           const std::string& guard_program,
                                                           Warning warn);
  PowerLimits(const PowerLimits&) = delete;
  PowerLimits& operator=(const PowerLimits&) = delete;
  // Gives each GPU the limit that it had.
  ~PowerLimits();

  int gpus() const { return static_cast<int>(gpus_.size()); }
  // Whole watts within the range.
  int lowest() const { return static_cast<int>((range_.first + 999) / 1000); }
  int highest() const { return static_cast<int>(range_.second / 1000); }

  // Of every GPU.
  absl::Status Set(int watts);

 private:
  PowerLimits(std::vector<Gpu> gpus, Warning warn)
      : gpus_(std::move(gpus)), warn_(std::move(warn)) {}

  absl::Status Lock(const Gpu& gpu);
  absl::Status StartGuard(const std::string& program);

  std::vector<Gpu> gpus_;
  Warning warn_;
  std::pair<uint32_t, uint32_t> range_;
  std::vector<uint32_t> originals_;
  std::vector<FileDescriptor> locks_;
  FileDescriptor lifeline_;  // The guard acts once this is closed.
  pid_t guard_ = 0;
};

// The guard: waits for the end of standard input, and then sets each of `limits`, UUID=MILLIWATTS.
absl::Status GuardPowerLimits(std::span<const std::string> limits);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_POWER_LIMITS_H_

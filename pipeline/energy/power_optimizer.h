// Tries power limits during a run's first steps, from the highest down, and keeps the best. Each
// step's start counts down:
//
//   state         at zero                                    at an epoch's end
//   Ready(p)      set p; Warmup(p)
//   Warmup(p)     open a window; Measuring(p)                set the highest; Ready(p) for 1 step
//   Measuring(p)  record; set the next and Warmup, or Done   drop the window, and likewise
#ifndef VERBATIM_PIPELINE_ENERGY_POWER_OPTIMIZER_H_
#define VERBATIM_PIPELINE_ENERGY_POWER_OPTIMIZER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/energy/power_limits.h"
#include "pipeline/energy/power_profile.h"
#include "pipeline/energy/windows.h"
#include "pipeline/run/energy.pb.h"

namespace verbatim::energy {

struct PowerOptions {
  PowerGoal goal;
  // In watts, each once. If empty: the whole range, from the top down at this interval.
  std::vector<int> limits;
  int interval = 25;
  // In steps. The last is at least 1.
  int64_t wait = 1;
  int64_t warmup = 10;
  int64_t measure = 40;
  // The profile's file, if any, and what it holds. If that is nothing, it is written.
  std::string profile_path;
  std::vector<PowerMeasurement> profile;
};

// Fills `profile` from `profile_path`, or checks that the file can be written.
absl::Status ReadProfile(PowerOptions& power);

class PowerOptimizer {
 public:
  enum class State : uint8_t { kReady, kWarmup, kMeasuring, kDone };

  // Sets the highest limit or, given a profile, the best. `windows` has the counters of the GPUs,
  // and `record` is kept up to date; both must outlive this.
  static absl::StatusOr<std::unique_ptr<PowerOptimizer>> Start(const PowerOptions& options,
                                                               int64_t steps_per_epoch,
                                                               std::unique_ptr<PowerLimits> limits,
                                                               Windows& windows,
                                                               PowerChoice& record);

  State state() const { return state_; }

  absl::Status BeginStep();
  absl::Status EndEpoch();
  // Around what is no step, such as a validation, which must not count against a limit. An error
  // shows at the next step.
  void Pause();
  void Resume();

 private:
  PowerOptimizer(PowerOptions options, std::unique_ptr<PowerLimits> limits, Windows& windows,
                 PowerChoice& record)
      : options_(std::move(options)),
        limits_(std::move(limits)),
        windows_(windows),
        record_(record) {}

  absl::Status ListCandidates();
  absl::Status TakeStoredProfile();
  absl::Status WarmUp();
  absl::Status Measure();
  absl::Status CloseWindow();
  absl::Status Record();
  absl::Status Choose();

  const PowerOptions options_;
  std::unique_ptr<PowerLimits> limits_;
  Windows& windows_;
  PowerChoice& record_;
  std::vector<int> candidates_;  // Descending. The one in hand follows those in `profile_`.
  std::vector<PowerMeasurement> profile_;
  PowerMeasurement current_;
  State state_ = State::kReady;
  int64_t countdown_ = options_.wait + 1;
  absl::Status paused_;
};

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_POWER_OPTIMIZER_H_

#include "pipeline/energy/power_optimizer.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "base/io/file.h"
#include "base/io/partial_files.h"
#include "base/status.h"
#include "pipeline/energy/power_profile.h"

namespace verbatim::energy {
namespace {

constexpr std::string_view kWindow = "power limit";

}  // namespace

absl::StatusOr<std::unique_ptr<PowerOptimizer>> PowerOptimizer::Start(
    const PowerOptions& options, int64_t steps_per_epoch, std::unique_ptr<PowerLimits> limits,
    Windows& windows, PowerChoice& record) {
  std::unique_ptr<PowerOptimizer> optimizer(
      new PowerOptimizer(options, std::move(limits), windows, record));
  VERBATIM_RETURN_IF_ERROR(optimizer->ListCandidates());
  record.set_goal(PowerGoal::kNames[static_cast<size_t>(options.goal.kind)]);
  record.set_candidates(static_cast<int>(optimizer->candidates_.size()));
  if (!options.profile.empty()) {
    VERBATIM_RETURN_IF_ERROR(optimizer->TakeStoredProfile());
    return optimizer;
  }
  // One limit needs no profile, unless that is to be written.
  if (optimizer->candidates_.size() == 1 && options.profile_path.empty()) {
    optimizer->state_ = State::kDone;
    record.set_watts(optimizer->candidates_.front());
  } else if (options.warmup + options.measure >= steps_per_epoch) {
    // A window closes at the start of the step after it.
    return BadInput("no power limit could be measured within an epoch of ", steps_per_epoch,
                    " steps; --power_warmup (", options.warmup, ") and --power_measure (",
                    options.measure, ") must add up to fewer");
  }
  VERBATIM_RETURN_IF_ERROR(optimizer->limits_->Set(optimizer->candidates_.front()));
  return optimizer;
}

absl::Status PowerOptimizer::ListCandidates() {
  candidates_ = options_.limits;
  const bool listed = !candidates_.empty();
  if (!listed && !options_.profile.empty()) {
    for (const PowerMeasurement& at : options_.profile) candidates_.push_back(at.watts());
  } else if (!listed) {
    candidates_.push_back(limits_->highest());
    while (candidates_.back() - options_.interval >= limits_->lowest()) {
      candidates_.push_back(candidates_.back() - options_.interval);
    }
  }
  std::ranges::sort(candidates_, std::greater());
  for (const int watts : candidates_) {
    if (watts >= limits_->lowest() && watts <= limits_->highest()) continue;
    return BadInput(listed ? "--power_limits" : options_.profile_path, " has ", watts,
                    " W, but these GPUs take ", limits_->lowest(), " to ", limits_->highest(), " W",
                    listed ? "" : "; name another file, or choose with --power_limits");
  }
  return absl::OkStatus();
}

absl::Status PowerOptimizer::TakeStoredProfile() {
  for (const int watts : candidates_) {
    if (std::ranges::count(options_.profile, watts, &PowerMeasurement::watts) > 0) continue;
    return BadInput(options_.profile_path, " has no measurement at ", watts,
                    " W; remove the file to measure anew, or change --power_limits");
  }
  for (const PowerMeasurement& at : options_.profile) {
    if (std::ranges::count(candidates_, at.watts()) == 0) continue;
    *record_.add_measurement() = profile_.emplace_back(at);
  }
  return Choose();
}

absl::Status PowerOptimizer::BeginStep() {
  VERBATIM_RETURN_IF_ERROR(paused_);
  if (state_ == State::kDone || --countdown_ > 0) return absl::OkStatus();
  if (state_ == State::kReady) return WarmUp();
  return state_ == State::kWarmup ? Measure() : Record();
}

absl::Status PowerOptimizer::EndEpoch() {
  VERBATIM_RETURN_IF_ERROR(paused_);
  if (state_ == State::kReady || state_ == State::kDone) return absl::OkStatus();
  if (state_ == State::kMeasuring) VERBATIM_RETURN_IF_ERROR(windows_.Cancel(kWindow));
  state_ = State::kReady;
  countdown_ = 1;
  return limits_->Set(candidates_.front());
}

void PowerOptimizer::Pause() {
  if (state_ == State::kMeasuring) paused_.Update(CloseWindow());
}

void PowerOptimizer::Resume() {
  if (state_ == State::kMeasuring) paused_.Update(windows_.Begin(kWindow));
}

absl::Status PowerOptimizer::WarmUp() {
  current_.Clear();
  current_.set_watts(candidates_[profile_.size()]);
  VERBATIM_RETURN_IF_ERROR(limits_->Set(current_.watts()));
  state_ = State::kWarmup;
  countdown_ = options_.warmup;
  return countdown_ == 0 ? Measure() : absl::OkStatus();
}

absl::Status PowerOptimizer::Measure() {
  state_ = State::kMeasuring;
  countdown_ = options_.measure;
  return windows_.Begin(kWindow);
}

absl::Status PowerOptimizer::CloseWindow() {
  VERBATIM_ASSIGN_OR_RETURN(const Measurement window, windows_.End(kWindow));
  current_.set_seconds(current_.seconds() + window.seconds);
  for (size_t i = 0; i < window.joules.size(); ++i) {
    if (windows_.counters()[i].kind != CounterEnergy::GPU) continue;
    current_.set_joules(current_.joules() + window.joules[i]);
  }
  return absl::OkStatus();
}

absl::Status PowerOptimizer::Record() {
  VERBATIM_RETURN_IF_ERROR(CloseWindow());
  if (current_.joules() <= 0) {
    return BadInput("the GPUs' counters did not advance in the ", options_.measure, " steps at ",
                    current_.watts(), " W; raise --power_measure");
  }
  *record_.add_measurement() = profile_.emplace_back(current_);
  if (profile_.size() < candidates_.size()) return WarmUp();
  VERBATIM_RETURN_IF_ERROR(Choose());
  if (options_.profile_path.empty()) return absl::OkStatus();
  return WriteFile(options_.profile_path, PowerProfileText(profile_));
}

absl::Status PowerOptimizer::Choose() {
  state_ = State::kDone;
  const int watts = ChooseLimit(options_.goal, profile_, limits_->gpus());
  VERBATIM_RETURN_IF_ERROR(limits_->Set(watts));
  record_.set_watts(watts);
  return absl::OkStatus();
}

absl::Status ReadProfile(PowerOptions& power) {
  const std::string& path = power.profile_path;
  const absl::StatusOr<std::string> bytes = ReadFile(path, kMaxProfileBytes);
  if (absl::IsNotFound(bytes.status())) {
    if (PendingFile::Create(PartialPath(path, UniqueName())).ok()) return absl::OkStatus();
    return BadInput("--power_profile: cannot create ", path,
                    "; its directory must exist and be writable");
  }
  if (!bytes.ok()) return BadInput("--power_profile: ", bytes.status().message());
  const auto profile = ParsePowerProfile(*bytes);
  if (!profile.ok())
    return BadInput(path, ": ", profile.status().message(),
                    "; mend the file, or remove it to measure anew");
  power.profile = *profile;
  return absl::OkStatus();
}

}  // namespace verbatim::energy

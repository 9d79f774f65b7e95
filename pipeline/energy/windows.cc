#include "pipeline/energy/windows.h"

#include <algorithm>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace verbatim::energy {
namespace {

absl::Status NotOpen(std::string_view name) {
  return absl::NotFoundError(absl::StrCat("the window \"", name, "\" is not open"));
}

}  // namespace

Windows::Windows(std::vector<Counter> counters, Clock clock)
    : clock_(clock), counters_(std::move(counters)) {
  int period_ms = INT_MAX;
  for (const Counter& counter : counters_) {
    if (counter.poll_ms > 0) period_ms = std::min(period_ms, counter.poll_ms);
  }
  if (period_ms == INT_MAX) return;
  poller_ = std::jthread([this, period_ms](const std::stop_token& stop) { Poll(stop, period_ms); });
}

absl::Status Windows::Begin(std::string_view name) {
  if (open_.contains(name)) {
    return absl::AlreadyExistsError(absl::StrCat("the window \"", name, "\" is already open"));
  }
  VERBATIM_ASSIGN_OR_RETURN(Reading now, Read());
  open_.emplace(name, std::move(now));
  return absl::OkStatus();
}

absl::StatusOr<Measurement> Windows::End(std::string_view name) {
  absl::StatusOr<Measurement> measurement = Lap(name);
  Cancel(name).IgnoreError();
  return measurement;
}

absl::StatusOr<Measurement> Windows::Lap(std::string_view name) {
  const auto window = open_.find(name);
  if (window == open_.end()) return NotOpen(name);
  VERBATIM_ASSIGN_OR_RETURN(const Reading now, Read());
  const Reading start = std::exchange(window->second, now);
  Measurement measurement = {static_cast<double>(now.time_ns - start.time_ns) / 1e9, now.joules};
  for (size_t i = 0; i < start.joules.size(); ++i) measurement.joules[i] -= start.joules[i];
  return measurement;
}

absl::Status Windows::Cancel(std::string_view name) {
  return open_.erase(std::string(name)) > 0 ? absl::OkStatus() : NotOpen(name);
}

absl::StatusOr<Windows::Reading> Windows::Read() {
  const std::scoped_lock lock(mutex_);
  VERBATIM_RETURN_IF_ERROR(failure_);
  Reading reading = {clock_(), {}};
  for (const Counter& counter : counters_) {
    const absl::StatusOr<double> joules = counter.read(reading.time_ns);
    if (!joules.ok()) return failure_ = joules.status();
    reading.joules.push_back(*joules);
  }
  return reading;
}

void Windows::Poll(const std::stop_token& stop, int period_ms) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any sleeper;
  const auto stopped = [&] { return stop.stop_requested(); };
  while (!sleeper.wait_for(lock, stop, std::chrono::milliseconds(period_ms), stopped)) {
    if (!Read().ok()) return;
  }
}

}  // namespace verbatim::energy

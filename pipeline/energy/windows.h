// Named stretches of time, which may overlap, and the energy that each counter measures in them.
#ifndef VERBATIM_PIPELINE_ENERGY_WINDOWS_H_
#define VERBATIM_PIPELINE_ENERGY_WINDOWS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/energy/counter.h"

namespace verbatim::energy {

struct Measurement {
  double seconds = 0;
  // By counter. A window shorter than a counter's refresh may read 0.
  std::vector<double> joules;
};

// For one thread. Once a counter has failed, every reading gives its error.
class Windows {
 public:
  // If a counter needs polling, a thread of this object's does it.
  Windows(std::vector<Counter> counters, Clock clock);

  const std::vector<Counter>& counters() const { return counters_; }
  int64_t now_ns() const { return clock_(); }

  // AlreadyExists if the window is open. The others give NotFound if it is not.
  absl::Status Begin(std::string_view name);
  absl::StatusOr<Measurement> End(std::string_view name);
  // Ends it and begins it again, with one reading.
  absl::StatusOr<Measurement> Lap(std::string_view name);
  // Ends it without a reading.
  absl::Status Cancel(std::string_view name);

 private:
  struct Reading {
    int64_t time_ns = 0;
    std::vector<double> joules;
  };

  absl::StatusOr<Reading> Read();
  void Poll(const std::stop_token& stop, int period_ms);

  Clock clock_;
  std::map<std::string, Reading, std::less<>> open_;
  std::mutex mutex_;  // For reading the counters, and for `failure_`.
  std::vector<Counter> counters_;
  absl::Status failure_;
  std::jthread poller_;
};

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_WINDOWS_H_

// A source of energy readings. It measures a whole device, whoever uses that.
#ifndef VERBATIM_PIPELINE_ENERGY_COUNTER_H_
#define VERBATIM_PIPELINE_ENERGY_COUNTER_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "pipeline/run/energy.pb.h"

namespace verbatim::energy {

// Monotonic nanoseconds.
using Clock = int64_t (*)();

struct Counter {
  std::string name;
  CounterEnergy::Kind kind = CounterEnergy::CPU;
  // The same in every process that reads this device, and unlike that of any other, on any host.
  std::string identity;
  // The joules since its first call, which never fall. Calls must not overlap.
  std::function<absl::StatusOr<double>(int64_t now_ns)> read;
  // It must be read this often to stay right; 0 if it need not be.
  int poll_ms = 0;
  // A GPU's highest power limit; 0 if unknown.
  double max_watts = 0;
};

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_COUNTER_H_

// The runner's Meter. Of the ranks that can read a counter, the lowest does, so that each device
// counts once.
#ifndef VERBATIM_PIPELINE_ENERGY_ENERGY_METER_H_
#define VERBATIM_PIPELINE_ENERGY_ENERGY_METER_H_

#include <optional>
#include <string>

#include "pipeline/energy/budget.h"
#include "pipeline/energy/counter.h"
#include "pipeline/energy/gpu.h"
#include "pipeline/energy/power_limits.h"
#include "pipeline/energy/power_optimizer.h"
#include "pipeline/run/meter.h"
#include "pipeline/run/phase_timer.h"

namespace verbatim::energy {

struct MeterOptions {
  std::string powercap = "/sys/class/powercap";
  GpuChoice gpus;
  Clock clock = MonotonicNanoseconds;
  // If not empty, nothing is measured, for this reason.
  std::string unavailable;

  // Only rank 0's count.
  Budget budget;
  std::optional<PowerOptions> power;
  std::string guard_program;  // As for PowerLimits.
  Warning warn;               // May be null.
};

MeterFactory EnergyMeters(MeterOptions options);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_ENERGY_METER_H_

#ifndef VERBATIM_PIPELINE_ENERGY_GPU_COUNTER_H_
#define VERBATIM_PIPELINE_ENERGY_GPU_COUNTER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/energy/counter.h"
#include "pipeline/energy/gpu.h"

namespace verbatim::energy {

// For each GPU its energy counter or, if it has none, its power integrated over the readings.
absl::StatusOr<std::vector<Counter>> GpuCounters(const std::vector<Gpu>& gpus);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_GPU_COUNTER_H_

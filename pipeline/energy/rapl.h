// The energy of processor packages and their memory, from Linux's power capping framework.
#ifndef VERBATIM_PIPELINE_ENERGY_RAPL_H_
#define VERBATIM_PIPELINE_ENERGY_RAPL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/energy/counter.h"

namespace verbatim::energy {

// Every package below `powercap`, such as /sys/class/powercap, and every DRAM zone. The other zones
// are parts of a package or contain it. NotFound if there is none, and an error if any of them
// cannot be read.
absl::StatusOr<std::vector<Counter>> RaplCounters(const std::string& powercap);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_RAPL_H_

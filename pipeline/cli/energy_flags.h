// The flags and variables for energy, power limits and budgets (docs/energy.md).
#ifndef VERBATIM_PIPELINE_CLI_ENERGY_FLAGS_H_
#define VERBATIM_PIPELINE_CLI_ENERGY_FLAGS_H_

#include "absl/status/statusor.h"
#include "pipeline/cli/arguments.h"
#include "pipeline/energy/energy_meter.h"

namespace verbatim {

// What the environment says. It only measures.
energy::MeterOptions MeterOfEnvironment();

// With the flags too. Reads --power_profile, or checks that it can be written.
absl::StatusOr<energy::MeterOptions> ReadMeterOptions(const Arguments& flags);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_ENERGY_FLAGS_H_

// What every rank does about its device.
#ifndef VERBATIM_PIPELINE_RUN_DEVICE_USE_H_
#define VERBATIM_PIPELINE_RUN_DEVICE_USE_H_

#include "absl/status/statusor.h"
#include "base/status.h"
#include "numerics/torch/device.h"
#include "pipeline/device/device.h"
#include "pipeline/measure/phase_timer.h"
#include "pipeline/spec/native.h"

namespace verbatim {

// Where `spec` runs, given the device that the user chose.
inline absl::StatusOr<Device> DeviceFor(const Experiment& spec, const Device& chosen) {
  if (IsNative(spec)) return chosen;
  if (!chosen.demanded) return Device();
  return BadInput(spec.name(), " has PORTABLE numerics, whose kernels do not run on ",
                  chosen.Name(),
                  "; leave --device out, or add --set numerics=NATIVE, which makes another ",
                  "experiment that repeats within a tolerance only");
}

// Call it once the model is there. The timer need not wait for the device, since a Learner does.
inline void WatchMemory(const Device& device, PhaseTimer& timer) {
  if (device.gpu < 0) return;
  timer.set_device_gauge([name = device.Name()]() -> MemoryGauge::Reading {
    const numerics::DeviceMemory memory = numerics::ReadAndResetMemory(name);
    return {memory.bytes, memory.peak_bytes};
  });
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_DEVICE_USE_H_

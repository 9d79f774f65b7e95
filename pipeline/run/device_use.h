// Lets a rank's profile show the memory of its device.
#ifndef VERBATIM_PIPELINE_RUN_DEVICE_USE_H_
#define VERBATIM_PIPELINE_RUN_DEVICE_USE_H_

#include <string>

#include "numerics/cuda/gpu.h"
#include "numerics/torch/device.h"
#include "pipeline/run/phase_timer.h"
#include "pipeline/spec/native.h"

namespace verbatim {

// Call it once the model is there. The timer need not wait for the device, since a Learner does.
inline void WatchMemory(const Experiment& spec, const std::string& device, PhaseTimer& timer) {
  if (device == "cpu") return;
  timer.set_device_gauge([device, native = IsNative(spec)]() -> MemoryGauge::Reading {
    const auto [bytes, peak_bytes] =
        native ? numerics::ReadAndResetMemory(device) : numerics::cuda::ReadAndResetGpuMemory();
    return {bytes, peak_bytes};
  });
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_DEVICE_USE_H_

#include "pipeline/energy/gpu_counter.h"

#include <cstdint>
#include <optional>

#include "base/status.h"

namespace verbatim::energy {
namespace {

constexpr int kPowerPollMs = 100;

auto EnergyReader(const Gpu& gpu) {
  return [gpu, last = std::optional<uint64_t>(),
          total = uint64_t{0}](int64_t) mutable -> absl::StatusOr<double> {
    VERBATIM_ASSIGN_OR_RETURN(const uint64_t now, gpu.Millijoules());
    if (now < last)
      return absl::DataLossError("the energy counter of " + gpu.name() + " was reset");
    total += now - last.value_or(now);
    last = now;
    return static_cast<double>(total) / 1e3;
  };
}

// By trapezoids.
auto PowerReader(const Gpu& gpu) {
  return [gpu, last_ns = std::optional<int64_t>(), last_watts = 0.0,
          total = 0.0](int64_t now_ns) mutable -> absl::StatusOr<double> {
    VERBATIM_ASSIGN_OR_RETURN(const uint32_t milliwatts, gpu.Milliwatts());
    const double watts = milliwatts / 1e3;
    total +=
        (last_watts + watts) / 2 * static_cast<double>(now_ns - last_ns.value_or(now_ns)) / 1e9;
    last_ns = now_ns;
    last_watts = watts;
    return total;
  };
}

}  // namespace

absl::StatusOr<std::vector<Counter>> GpuCounters(const std::vector<Gpu>& gpus) {
  std::vector<Counter> counters;
  for (const Gpu& gpu : gpus) {
    Counter& counter = counters.emplace_back(
        Counter{gpu.name(), CounterEnergy::GPU, gpu.uuid(), EnergyReader(gpu)});
    absl::Status status = gpu.Millijoules().status();
    if (absl::IsUnimplemented(status)) {
      counter.read = PowerReader(gpu);
      counter.poll_ms = kPowerPollMs;
      status = gpu.Milliwatts().status();
    }
    VERBATIM_RETURN_IF_ERROR(status);
    if (const auto range = gpu.LimitRange(); range.ok()) counter.max_watts = range->second / 1e3;
  }
  return counters;
}

}  // namespace verbatim::energy

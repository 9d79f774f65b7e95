// NVIDIA's GPUs through NVML, which comes with the driver and is loaded on demand.
#ifndef VERBATIM_PIPELINE_ENERGY_GPU_H_
#define VERBATIM_PIPELINE_ENERGY_GPU_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/energy/counter.h"

struct nvmlDevice_st;

namespace verbatim::energy {

struct GpuChoice {
  std::string library = "libnvidia-ml.so.1";
  // The value of CUDA_VISIBLE_DEVICES, if it is set.
  std::optional<std::string> visible = {};
  // Whether CUDA_DEVICE_ORDER makes CUDA number the GPUs as NVML does.
  bool in_bus_order = false;
};

// Copies share the library. What a GPU does not support gives Unimplemented.
class Gpu {
 public:
  // Those that CUDA would see, named "gpu0" and so on in its order. NotFound if there is no driver
  // or no such GPU.
  static absl::StatusOr<std::vector<Gpu>> Visible(const GpuChoice& choice);

  const std::string& name() const { return name_; }
  const std::string& uuid() const { return uuid_; }

  // Since the driver was loaded. Volta and later have it.
  absl::StatusOr<uint64_t> Millijoules() const;
  absl::StatusOr<uint32_t> Milliwatts() const;

  // The power limit, in milliwatts: the lowest and highest allowed, and the present one.
  absl::StatusOr<std::pair<uint32_t, uint32_t>> LimitRange() const;
  absl::StatusOr<uint32_t> Limit() const;
  absl::Status SetLimit(uint32_t milliwatts) const;

 private:
  class Library;

  static absl::StatusOr<Gpu> Open(const std::shared_ptr<const Library>& nvml, unsigned index);

  std::shared_ptr<const Library> nvml_;
  nvmlDevice_st* handle_ = nullptr;
  std::string name_;
  std::string uuid_;
  std::string model_;
};

// For each GPU its energy counter or, if it has none, its power integrated over the readings.
absl::StatusOr<std::vector<Counter>> GpuCounters(const std::vector<Gpu>& gpus);

}  // namespace verbatim::energy

#endif  // VERBATIM_PIPELINE_ENERGY_GPU_H_

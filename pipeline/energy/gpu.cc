#include "pipeline/energy/gpu.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/symbol.h"
#include "pipeline/energy/nvml_header.h"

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

class Gpu::Library {
 public:
  static absl::StatusOr<std::shared_ptr<const Library>> Load(const std::string& name) {
    void* file = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (file == nullptr) return absl::NotFoundError("no NVIDIA driver");
    auto nvml = std::make_shared<Library>();
    decltype(&nvmlInit_v2) init = nullptr;
    decltype(&nvmlShutdown) shutdown = nullptr;
    if (!FindSymbol(file, "nvmlInit_v2", init) || !FindSymbol(file, "nvmlShutdown", shutdown) ||
        !FindSymbol(file, "nvmlErrorString", nvml->error_string_) ||
        !FindSymbol(file, "nvmlDeviceGetCount_v2", nvml->count) ||
        !FindSymbol(file, "nvmlDeviceGetHandleByIndex_v2", nvml->handle) ||
        !FindSymbol(file, "nvmlDeviceGetUUID", nvml->uuid) ||
        !FindSymbol(file, "nvmlDeviceGetName", nvml->model) ||
        !FindSymbol(file, "nvmlDeviceGetTotalEnergyConsumption", nvml->energy) ||
        !FindSymbol(file, "nvmlDeviceGetPowerUsage", nvml->power) ||
        !FindSymbol(file, "nvmlDeviceGetPowerManagementLimitConstraints", nvml->limit_range) ||
        !FindSymbol(file, "nvmlDeviceGetPowerManagementLimit", nvml->limit) ||
        !FindSymbol(file, "nvmlDeviceSetPowerManagementLimit", nvml->set_limit)) {
      return absl::FailedPreconditionError(absl::StrCat("NVIDIA's driver is too old: ", dlerror()));
    }
    VERBATIM_RETURN_IF_ERROR(nvml->Check(init(), "start", "NVML"));
    nvml->shutdown_ = shutdown;
    return nvml;
  }

  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() {
    if (shutdown_ != nullptr) shutdown_();
  }

  absl::Status Check(nvmlReturn_t code, std::string_view action, std::string_view what) const {
    if (code == NVML_SUCCESS) return absl::OkStatus();
    using enum absl::StatusCode;
    return {code == NVML_ERROR_NOT_SUPPORTED   ? kUnimplemented
            : code == NVML_ERROR_NO_PERMISSION ? kPermissionDenied
                                               : kFailedPrecondition,
            absl::StrCat("cannot ", action, " ", what, ": ", error_string_(code))};
  }

  decltype(&nvmlDeviceGetCount_v2) count = nullptr;
  decltype(&nvmlDeviceGetHandleByIndex_v2) handle = nullptr;
  decltype(&nvmlDeviceGetUUID) uuid = nullptr;
  decltype(&nvmlDeviceGetName) model = nullptr;
  decltype(&nvmlDeviceGetTotalEnergyConsumption) energy = nullptr;
  decltype(&nvmlDeviceGetPowerUsage) power = nullptr;
  decltype(&nvmlDeviceGetPowerManagementLimitConstraints) limit_range = nullptr;
  decltype(&nvmlDeviceGetPowerManagementLimit) limit = nullptr;
  decltype(&nvmlDeviceSetPowerManagementLimit) set_limit = nullptr;

 private:
  decltype(&nvmlErrorString) error_string_ = nullptr;
  decltype(&nvmlShutdown) shutdown_ = nullptr;  // Set once NVML has started.
};

namespace {

// Each is an index or the start of a UUID. As in CUDA, the list ends at one that names no GPU.
absl::StatusOr<std::vector<Gpu>> Listed(const std::vector<Gpu>& all, std::string_view list,
                                        bool indices_agree) {
  std::vector<Gpu> gpus;
  for (std::string_view entry : absl::StrSplit(list, ',')) {
    entry = absl::StripAsciiWhitespace(entry);
    if (entry.starts_with("MIG-")) {
      return absl::UnimplementedError("NVML has no energy for a MIG instance");
    }
    const auto named = [&](const Gpu& gpu) { return gpu.uuid().starts_with(entry); };
    size_t index = all.size();
    if (entry.starts_with("GPU-")) {
      if (std::ranges::count_if(all, named) != 1) break;
      index = std::ranges::find_if(all, named) - all.begin();
    } else if (!absl::SimpleAtoi(entry, &index) || index >= all.size()) {
      break;
    } else if (!indices_agree) {
      return absl::FailedPreconditionError(
          "CUDA and NVML may number unlike GPUs differently; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or "
          "put UUIDs in CUDA_VISIBLE_DEVICES");
    }
    if (std::ranges::count(gpus, all[index].uuid(), &Gpu::uuid) == 0) gpus.push_back(all[index]);
  }
  return gpus;
}

}  // namespace

absl::StatusOr<Gpu> Gpu::Open(const std::shared_ptr<const Library>& nvml, unsigned index) {
  Gpu gpu;
  gpu.nvml_ = nvml;
  std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid = {};
  std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> model = {};
  nvmlReturn_t code = nvml->handle(index, &gpu.handle_);
  if (code == NVML_SUCCESS) code = nvml->uuid(gpu.handle_, uuid.data(), uuid.size());
  if (code == NVML_SUCCESS) code = nvml->model(gpu.handle_, model.data(), model.size());
  VERBATIM_RETURN_IF_ERROR(nvml->Check(code, "open", absl::StrCat("GPU ", index)));
  gpu.uuid_ = uuid.data();
  gpu.model_ = model.data();
  return gpu;
}

absl::StatusOr<std::vector<Gpu>> Gpu::Visible(const GpuChoice& choice) {
  absl::Status hidden = absl::NotFoundError("no GPU in CUDA_VISIBLE_DEVICES");
  if (choice.visible == "") return hidden;
  VERBATIM_ASSIGN_OR_RETURN(const auto nvml, Library::Load(choice.library));
  unsigned count = 0;
  VERBATIM_RETURN_IF_ERROR(nvml->Check(nvml->count(&count), "count", "the GPUs"));
  std::vector<Gpu> gpus;
  for (unsigned index = 0; index < count; ++index) {
    absl::StatusOr<Gpu> gpu = Open(nvml, index);
    // NVML also counts those of other jobs, which CUDA does not see.
    if (absl::IsPermissionDenied(gpu.status())) continue;
    VERBATIM_ASSIGN_OR_RETURN(gpus.emplace_back(), std::move(gpu));
  }
  if (gpus.empty()) return absl::NotFoundError("no GPU that this process may use");
  if (choice.visible) {
    // By default CUDA puts the fastest first.
    const bool alike =
        std::ranges::count(gpus, gpus.front().model_, &Gpu::model_) == std::ssize(gpus);
    VERBATIM_ASSIGN_OR_RETURN(gpus, Listed(gpus, *choice.visible, alike || choice.in_bus_order));
    if (gpus.empty()) return hidden;
  }
  for (size_t i = 0; i < gpus.size(); ++i) gpus[i].name_ = absl::StrCat("gpu", i);
  return gpus;
}

absl::StatusOr<uint64_t> Gpu::Millijoules() const {
  unsigned long long energy = 0;
  VERBATIM_RETURN_IF_ERROR(
      nvml_->Check(nvml_->energy(handle_, &energy), "read the energy of", name_));
  return energy;
}

absl::StatusOr<uint32_t> Gpu::Milliwatts() const {
  unsigned power = 0;
  VERBATIM_RETURN_IF_ERROR(nvml_->Check(nvml_->power(handle_, &power), "read the power of", name_));
  return power;
}

absl::StatusOr<std::pair<uint32_t, uint32_t>> Gpu::LimitRange() const {
  std::pair<unsigned, unsigned> range;
  VERBATIM_RETURN_IF_ERROR(nvml_->Check(nvml_->limit_range(handle_, &range.first, &range.second),
                                        "read the power limits of", name_));
  return range;
}

absl::StatusOr<uint32_t> Gpu::Limit() const {
  unsigned limit = 0;
  VERBATIM_RETURN_IF_ERROR(
      nvml_->Check(nvml_->limit(handle_, &limit), "read the power limit of", name_));
  return limit;
}

absl::Status Gpu::SetLimit(uint32_t milliwatts) const {
  return nvml_->Check(nvml_->set_limit(handle_, milliwatts), "set the power limit of", name_);
}

}  // namespace verbatim::energy

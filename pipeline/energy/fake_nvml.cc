// NVML for tests, with the types and return codes of NVIDIA's header. GPU N is the directory
// $FAKE_NVML_DIR/N, so that several processes can share it. Its files, in NVML's units:
//
//   uuid, name, lowest, highest
//   limits   every limit that it has had, a line each
//   energy   a number, "unsupported" or "lost"; without the file, it draws 100 W by the clock
//   power    likewise, with no default
//   denied   if it exists, no limit may be set; with "hidden", the GPU may not be opened

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include "pipeline/energy/nvml_header.h"

namespace {

int starts = 0;

std::string PathOf(nvmlDevice_t device, const char* file) {
  const auto index = reinterpret_cast<uintptr_t>(device) - 1;
  return std::string(std::getenv("FAKE_NVML_DIR")) + "/" + std::to_string(index) + "/" + file;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is opaque.
nvmlDevice_t HandleOf(uintptr_t index) { return reinterpret_cast<nvmlDevice_t>(index + 1); }

bool Has(nvmlDevice_t device, const char* file) {
  return std::filesystem::exists(PathOf(device, file));
}

std::string LastWord(nvmlDevice_t device, const char* file) {
  std::ifstream in(PathOf(device, file));
  std::string last;
  for (std::string word; in >> word;) last = word;
  return last;
}

template <typename Number>
nvmlReturn_t Read(nvmlDevice_t device, const char* file, Number* value) {
  if (starts == 0) return NVML_ERROR_UNINITIALIZED;
  const std::string word = LastWord(device, file);
  if (word == "lost") return NVML_ERROR_GPU_IS_LOST;
  if (word == "unsupported" || word.empty()) return NVML_ERROR_NOT_SUPPORTED;
  *value = static_cast<Number>(std::stoull(word));
  return NVML_SUCCESS;
}

nvmlReturn_t ReadText(nvmlDevice_t device, const char* file, char* text, unsigned length) {
  const int size = std::snprintf(text, length, "%s", LastWord(device, file).c_str());
  return static_cast<unsigned>(size) < length ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  const char* directory = std::getenv("FAKE_NVML_DIR");
  if (directory == nullptr || !std::filesystem::exists(directory)) {
    return NVML_ERROR_DRIVER_NOT_LOADED;
  }
  ++starts;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  if (starts > 0) --starts;
  return NVML_SUCCESS;
}

const char* nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_ERROR_DRIVER_NOT_LOADED:
      return "Driver Not Loaded";
    case NVML_ERROR_NO_PERMISSION:
      return "Insufficient Permissions";
    case NVML_ERROR_NOT_SUPPORTED:
      return "Not Supported";
    case NVML_ERROR_GPU_IS_LOST:
      return "GPU is lost";
    default:
      return "Unknown Error";
  }
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* deviceCount) {
  if (starts == 0) return NVML_ERROR_UNINITIALIZED;
  *deviceCount = 0;
  while (Has(HandleOf(*deviceCount), "uuid")) ++*deviceCount;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (!Has(HandleOf(index), "uuid")) return NVML_ERROR_INVALID_ARGUMENT;
  if (Has(HandleOf(index), "hidden")) return NVML_ERROR_NO_PERMISSION;
  *device = HandleOf(index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  return ReadText(device, "uuid", uuid, length);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  return ReadText(device, "name", name, length);
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* energy) {
  if (Has(device, "energy")) return Read(device, "energy", energy);
  *energy = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(10);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  return Read(device, "power", power);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned* minLimit,
                                                          unsigned* maxLimit) {
  const nvmlReturn_t code = Read(device, "lowest", minLimit);
  return code == NVML_SUCCESS ? Read(device, "highest", maxLimit) : code;
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned* limit) {
  return Read(device, "limits", limit);
}

nvmlReturn_t nvmlDeviceSetPowerManagementLimit(nvmlDevice_t device, unsigned limit) {
  unsigned lowest = 0;
  unsigned highest = 0;
  const nvmlReturn_t code = nvmlDeviceGetPowerManagementLimitConstraints(device, &lowest, &highest);
  if (code != NVML_SUCCESS) return code;
  if (Has(device, "denied")) return NVML_ERROR_NO_PERMISSION;
  if (limit < lowest || limit > highest) return NVML_ERROR_INVALID_ARGUMENT;
  std::ofstream(PathOf(device, "limits"), std::ios::app) << limit << "\n";
  return NVML_SUCCESS;
}

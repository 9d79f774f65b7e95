#include "pipeline/device/gpus.h"

#include <dlfcn.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "pipeline/device/ask_child.h"

namespace verbatim {
namespace {

// The driver's functions return 0 for success.
template <typename... Arguments>
absl::Status Call(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  if (function == nullptr) return BadInput("NVIDIA's driver lacks ", name);
  const int error = function(arguments...);
  if (error == 0) return absl::OkStatus();
  return BadInput("NVIDIA's driver answers ", name, " with CUDA error ", error,
                  "; see nvidia-smi and CUDA_VISIBLE_DEVICES");
}

// Each on a line of its own.
absl::StatusOr<std::string> AskForModels(const std::string& path) {
  void* driver = dlopen(path.c_str(), RTLD_NOW);
  if (driver == nullptr) return BadInput("NVIDIA's driver is not installed (", dlerror(), ")");
  VERBATIM_RETURN_IF_ERROR(Call(driver, "cuInit", 0U));
  int count = 0;
  VERBATIM_RETURN_IF_ERROR(Call(driver, "cuDeviceGetCount", &count));
  if (count == 0) return BadInput("NVIDIA's driver shows no GPU; see CUDA_VISIBLE_DEVICES");
  std::string lines;
  for (int i = 0; i < count; ++i) {
    int handle = 0;
    std::array<char, 256> name = {};
    VERBATIM_RETURN_IF_ERROR(Call(driver, "cuDeviceGet", &handle, i));
    VERBATIM_RETURN_IF_ERROR(
        Call(driver, "cuDeviceGetName", name.data(), int{name.size() - 1}, handle));
    absl::StrAppend(&lines, name.data(), "\n");
  }
  return lines;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListGpus(const std::string& driver) {
  const absl::StatusOr<std::string> lines = AskChild([&] { return AskForModels(driver); });
  if (absl::IsAborted(lines.status())) return WithContext(lines.status(), "asking NVIDIA's driver");
  VERBATIM_RETURN_IF_ERROR(lines.status());
  return absl::StrSplit(lines->substr(0, lines->size() - 1), '\n');
}

}  // namespace verbatim

#include "pipeline/run/device.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/io/ask_child.h"
#include "base/io/file.h"
#include "base/status.h"
#include "numerics/cuda/gpu.h"
#include "numerics/runtime.h"
#include "numerics/torch/device.h"

namespace verbatim {
namespace {

// Two lines for each.
absl::StatusOr<std::string> AskForGpus() {
  std::string lines;
  try {
    for (const numerics::cuda::GpuInfo& gpu : numerics::cuda::FindGpus()) {
      absl::StrAppend(&lines, gpu.model, "\n", gpu.problem, "\n");
    }
  } catch (const numerics::cuda::GpuError& error) {
    return BadInput(error.what());
  }
  return lines;
}

// Which GPUs there are.
// The GPUs that CUDA shows this process, by their numbers there. At least one, or an
// error that says why there is none. A child process asks the driver, because a process that has
// started CUDA cannot pass it on to those that it forks, as a sweep does.
absl::StatusOr<std::vector<numerics::cuda::GpuInfo>> ListGpus() {
  const absl::StatusOr<std::string> answer = AskChild(AskForGpus);
  if (absl::IsAborted(answer.status()))
    return WithContext(answer.status(), "asking NVIDIA's driver");
  VERBATIM_RETURN_IF_ERROR(answer.status());
  const std::vector<std::string> lines = absl::StrSplit(*answer, '\n');
  std::vector<numerics::cuda::GpuInfo> gpus;
  for (size_t i = 0; i + 1 < lines.size(); i += 2) gpus.push_back({lines[i], lines[i + 1]});
  return gpus;
}

std::string ProcessorFact(std::string_view label) {
  static const auto* const info = new std::string(ReadFile("/proc/cpuinfo", 16 << 20).value_or(""));
  for (const std::string_view line : absl::StrSplit(*info, '\n')) {
    const std::pair<std::string_view, std::string_view> sides =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    if (absl::StripAsciiWhitespace(sides.first) == label) {
      return std::string(absl::StripAsciiWhitespace(sides.second));
    }
  }
  return "unknown";
}

std::string ModelsOf(const std::vector<numerics::cuda::GpuInfo>& gpus, std::string_view separator) {
  return absl::StrJoin(gpus, separator,
                       [](std::string* out, const auto& gpu) { *out += gpu.model; });
}

}  // namespace

std::string Device::Name() const { return gpu < 0 ? "cpu" : absl::StrCat("cuda:", gpu); }

absl::StatusOr<Device> ChooseDevice(std::string_view wanted, int local_rank) {
  if (wanted == "cpu") return Device();
  std::string_view digits = wanted;
  int number = -1;
  const bool numbered = absl::ConsumePrefix(&digits, "cuda:") &&
                        std::ranges::all_of(digits, absl::ascii_isdigit) &&
                        absl::SimpleAtoi(digits, &number);
  if (!numbered && wanted != "cuda" && wanted != "auto") {
    return BadInput("--device takes cpu, cuda, cuda:N or auto, not ", wanted);
  }
  auto gpus = ListGpus();
  if (!gpus.ok() && wanted == "auto") return Device();
  if (!gpus.ok()) return WithContext(gpus.status(), absl::StrCat("--device ", wanted));
  const auto count = static_cast<int>(gpus->size());
  if (number >= count) {
    return BadInput("--device ", wanted, ": the last GPU is cuda:", count - 1, "; there are ",
                    ModelsOf(*gpus, ", "));
  }
  return Device{numbered ? number : local_rank % count, *std::move(gpus), wanted != "auto"};
}

absl::StatusOr<Device> DeviceFor(bool native, const Device& chosen) {
  if (chosen.gpu < 0) return chosen;
  const std::string problem = !native ? chosen.gpus[chosen.gpu].problem
                              : numerics::BuiltWithCuda()
                                  ? ""
                                  : "NATIVE numerics need LibTorch's CUDA kernels, and this "
                                    "program was built without them; build it with --config=cuda";
  if (problem.empty()) return chosen;
  if (!chosen.demanded) return Device();
  return BadInput("--device ", chosen.Name(), ": ", problem);
}

std::string ProcessorName() { return ProcessorFact("model name"); }

std::string HardwareProfile(const Device& device) {
  // Virtual machines give several generations of processors one name.
  return absl::StrCat(device.gpu < 0 ? "" : device.Model() + ", ", ProcessorName(), " (family ",
                      ProcessorFact("cpu family"), ", model ", ProcessorFact("model"), "), ",
                      numerics::StockKernels());
}

std::string HardwareInUse(const Device& device, int workers) {
  const int threads = numerics::Threads();
  std::string text =
      absl::StrCat(HardwareProfile(device), ", ", threads, threads == 1 ? " thread" : " threads");
  for (const char* name : {"MKL_CBWR", "MKL_ENABLE_INSTRUCTIONS", "OMP_DYNAMIC", "OMP_THREAD_LIMIT",
                           "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "ONEDNN_DEFAULT_FPMATH_MODE",
                           "DNNL_DEFAULT_FPMATH_MODE", "TORCH_LINEAR_FLATTEN_3D",
                           "NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"}) {
    if (const char* value = std::getenv(name)) absl::StrAppend(&text, ", ", name, "=", value);
  }
  if (device.gpu < 0) return text;
  // A NativeScope sets this if the user has not.
  const std::string_view workspace =
      absl::NullSafeStringView(std::getenv("CUBLAS_WORKSPACE_CONFIG"));
  if (!workspace.empty() && workspace != numerics::kCublasWorkspace) {
    absl::StrAppend(&text, ", CUBLAS_WORKSPACE_CONFIG=", workspace);
  }
  if (workers > 1) {
    absl::StrAppend(&text, ", ", workers, " workers on ", ModelsOf(device.gpus, " and "));
  }
  return text;
}

}  // namespace verbatim

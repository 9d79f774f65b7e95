#include "pipeline/device/gpus.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "pipeline/device/ask_child.h"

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

}  // namespace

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

}  // namespace verbatim

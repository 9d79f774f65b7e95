#include "pipeline/cli/report_samples.h"

#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/safetensors.h"
#include "base/status.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/train/sample.h"

namespace verbatim {
namespace {

constexpr int64_t kImages = 16;

absl::Status Draw(Invocation& call, const Recording& recording, int64_t tokens,
                  page::Sample& sample) {
  const Experiment& spec = recording.run.spec();
  FetchOptions fetch = call.fetch();
  fetch.offline = true;
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset data, OpenDataset(spec, *store, fetch));

  VERBATIM_ASSIGN_OR_RETURN(RunFiles files, ReadOutputs(call, recording));
  VERBATIM_ASSIGN_OR_RETURN(
      const Arrays weights,
      ParseSafetensors(std::make_shared<const std::string>(std::move(files.weights))));
  if (data.dataset->tokenizer() == nullptr) {
    absl::StatusOr<std::string> png =
        SampleImages(spec, *data.dataset, weights, recording.run.steps_done(), kImages, /*seed=*/0);
    // Most models draw nothing.
    if (absl::IsInvalidArgument(png.status())) return absl::OkStatus();
    VERBATIM_ASSIGN_OR_RETURN(sample.png, std::move(png));
    sample.note = absl::StrCat(kImages, " new images, the same on every machine.");
    return absl::OkStatus();
  }
  SampleOptions options;
  options.tokens = tokens;
  sample.note = absl::StrCat(tokens, " tokens at temperature ", options.temperature,
                             ", the same on every machine.");
  return SampleText(spec, *data.dataset, weights, recording.run.steps_done(), options,
                    [&](std::string_view token) { sample.text += token; });
}

}  // namespace

std::optional<page::Sample> SampleForReport(Invocation& call, const std::string& name,
                                            const Recording& recording, int64_t tokens) {
  if (recording.is_pin() || !recording.run.has_result()) return std::nullopt;
  page::Sample sample;
  sample.name = name;
  if (const absl::Status status = Draw(call, recording, tokens, sample); !status.ok()) {
    sample.note = absl::StrCat("No sample: ", status.message());
  }
  if (sample.note.empty()) return std::nullopt;
  return sample;
}

}  // namespace verbatim

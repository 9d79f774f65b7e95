// verbatim sample.

#include "pipeline/train/sample.h"

#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/safetensors.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/outputs.h"
#include "pipeline/cli/subject.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/report/text.h"

namespace verbatim {
namespace {

absl::StatusOr<SampleOptions> ReadOptions(const Arguments& flags) {
  SampleOptions options;
  options.prompt = flags.Text("prompt", options.prompt);
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t tokens,
                            flags.Count("tokens", options.tokens, 1, 1'000'000));
  options.tokens = static_cast<int64_t>(tokens);
  VERBATIM_ASSIGN_OR_RETURN(
      options.seed, flags.Count("seed", options.seed, 0, std::numeric_limits<uint64_t>::max()));
  if (flags.Has("temperature") &&
      (!absl::SimpleAtod(flags.Text("temperature"), &options.temperature) ||
       !std::isfinite(options.temperature) || options.temperature < 0)) {
    return BadInput("--temperature takes a number from 0 up, such as 0.8, not ",
                    flags.Text("temperature"));
  }
  return options;
}

absl::Status WriteImages(const Arguments& flags, const Experiment& spec, const Dataset& dataset,
                         const Arrays& weights, int64_t steps_done, uint64_t seed) {
  for (const char* flag : {"prompt", "tokens", "temperature"}) {
    if (flags.Has(flag))
      return BadInput("--", flag, " is for text, and this experiment has images");
  }
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t count, flags.Count("images", 16, 1, 1024));
  const std::string path = flags.Text("out", "sample.png");
  VERBATIM_RETURN_IF_ERROR(CheckOutput(path, Output::kSample));
  VERBATIM_ASSIGN_OR_RETURN(const std::string png, SampleImages(spec, dataset, weights, steps_done,
                                                                static_cast<int64_t>(count), seed));
  VERBATIM_RETURN_IF_ERROR(WriteOutput(path, Output::kSample, MarkedAsSample(png)));
  Print(absl::StrCat("Drew ", count, count == 1 ? " image" : " images", " into ", Printable(path),
                     "\n"));
  return absl::OkStatus();
}

}  // namespace

absl::Status SampleCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  VERBATIM_ASSIGN_OR_RETURN(const SampleOptions options, ReadOptions(flags));
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject,
                            FindSubject(call, flags.words().front(), call.Overrides()));
  VERBATIM_ASSIGN_OR_RETURN(const Recording* const recording, WithWeights(subject));
  if (!recording->from_this_code) Say("The weights are from " + recording->where + ".");
  VERBATIM_ASSIGN_OR_RETURN(RunFiles files, ReadOutputs(call, *recording));
  const absl::StatusOr<Arrays> weights =
      ParseSafetensors(std::make_shared<const std::string>(std::move(files.weights)));
  VERBATIM_RETURN_IF_ERROR(WithContext(weights.status(), "the weights of " + recording->where));
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset data,
                            OpenDataset(subject.spec, *store, call.fetch()));
  const int64_t steps_done = recording->run.steps_done();
  if (data.dataset->shape().channels > 0)
    return WriteImages(flags, subject.spec, *data.dataset, *weights, steps_done, options.seed);
  if (flags.Has("images") || flags.Has("out")) {
    return BadInput("--images and --out are for models of images; text goes to stdout");
  }

  // A model can emit any character, and a terminal would obey some.
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  // The prompt waits for the first token, so that an error leaves stdout empty.
  std::string pending = flags.Text("prompt");
  const auto write = [&](std::string_view token) {
    pending += token;
    Print(terminal ? Printable(pending, "\n\t") : pending);
    pending.clear();
  };
  VERBATIM_RETURN_IF_ERROR(
      SampleText(subject.spec, *data.dataset, *weights, steps_done, options, write));
  Print("\n");
  return absl::OkStatus();
}

}  // namespace verbatim

// verbatim eval.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/safetensors.h"
#include "base/status.h"
#include "data/new_examples.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/outputs.h"
#include "pipeline/cli/subject.h"
#include "pipeline/eval/new_files.h"
#include "pipeline/eval/score.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/report/curve.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/native.h"
#include "pipeline/train/trained_model.h"

namespace verbatim {
namespace {

absl::StatusOr<Split> ChosenSplit(const Arguments& flags) {
  if (flags.Has("split") && flags.Has("file")) return BadInput("give --split or --file, not both");
  const std::string name = flags.Text("split", "validation");
  if (name == "validation") return Split::kValidation;
  if (name == "test") return Split::kTest;
  if (name == "train") return Split::kTrain;
  return BadInput("--split takes validation, test or train, not ", name);
}

absl::StatusOr<Learner> LoadModel(Invocation& call, const Subject& subject,
                                  const Recording& recording, const Dataset& dataset) {
  VERBATIM_ASSIGN_OR_RETURN(RunFiles files, ReadOutputs(call, recording));
  const absl::StatusOr<Arrays> weights =
      ParseSafetensors(std::make_shared<const std::string>(std::move(files.weights)));
  VERBATIM_RETURN_IF_ERROR(WithContext(weights.status(), "the weights of " + recording.where));
  VERBATIM_ASSIGN_OR_RETURN(const Device device, DeviceFor(IsNative(subject.spec), call.device()));
  return LoadTrainedModel(subject.spec, dataset, *weights, recording.run.steps_done(),
                          device.Name());
}

void PrintScores(const Arguments& flags, const RunInfo& run, int64_t examples,
                 const Metrics& metrics) {
  const std::string split = flags.Has("file") ? "" : flags.Text("split", "validation");
  if (flags.Has("json")) {
    JsonObject values;
    for (const auto& [name, value] : metrics) values.Add(name, JsonNumber(value));
    Print(JsonObject()
              .Add("format", 1)
              .Add("name", JsonString(run.spec().name()))
              .Add("id", JsonString(run.id()))
              .Add("result", JsonString(run.result()))
              .Add("split", JsonStringOrNull(split))
              .Add("file", JsonStringOrNull(flags.Text("file")))
              .Add("examples", examples)
              .Add("metrics", metrics.empty() ? "null" : values.OneLine())
              .Add("predictions", JsonStringOrNull(flags.Text("out")))
              .OneLine() +
          "\n");
    return;
  }
  std::vector<std::vector<std::string>> rows = {
      {"experiment", run.spec().name()},
      {"result", run.result()},
      {"examples", absl::StrCat(CountText(examples), " of ",
                                split.empty() ? flags.Text("file") : "the " + split + " split")}};
  for (const auto& [name, value] : metrics) rows.push_back({name, LossText(value)});
  if (flags.Has("out")) rows.push_back({"predictions", flags.Text("out")});
  Print(TableText(rows, "ll"));
}

}  // namespace

absl::Status EvalCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  VERBATIM_ASSIGN_OR_RETURN(const Split split, ChosenSplit(flags));
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject,
                            FindSubject(call, flags.words().front(), call.Overrides()));
  VERBATIM_ASSIGN_OR_RETURN(const Recording* const recording, WithWeights(subject));
  if (!recording->from_this_code) Say("The weights are from " + recording->where + ".");
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset data,
                            OpenDataset(subject.spec, *store, call.fetch()));

  NewExamples fresh;
  Examples examples = ExamplesOf(*data.dataset, split);
  if (flags.Has("file")) {
    VERBATIM_ASSIGN_OR_RETURN(fresh,
                              ReadNewFiles(subject.spec.data(), *data.dataset, flags.Text("file")));
    for (const std::string& warning : fresh.warnings) Warn(flags.Text("file") + ": " + warning);
    examples.dataset = fresh.dataset.get();
    examples.labelled = fresh.labelled;
    examples.names = std::move(fresh.names);
  }
  const int64_t count = examples.dataset->size(split);
  if (count == 0) return BadInput(subject.spec.name(), " holds out no test split");
  if (!examples.labelled && !flags.Has("out")) {
    return BadInput(flags.Text("file"), " has no labels or targets to score; for its predictions, ",
                    "add --out predictions.csv");
  }

  VERBATIM_ASSIGN_OR_RETURN(Learner learner, LoadModel(call, subject, *recording, *data.dataset));
  if (flags.Has("out")) {
    Examples all = examples;
    if (const auto& more = fresh.with_unlabelled)
      all = {more->dataset.get(), split, false, more->names, examples.target_names};
    VERBATIM_ASSIGN_OR_RETURN(const std::string csv, PredictionsCsv(subject.spec, all, learner));
    VERBATIM_RETURN_IF_ERROR(data.check());
    VERBATIM_RETURN_IF_ERROR(WriteOutput(flags.Text("out"), Output::kPredictions, csv));
  }
  Metrics metrics;
  if (examples.labelled) {
    VERBATIM_ASSIGN_OR_RETURN(metrics, ScoreExamples(subject.spec, examples, learner));
  }
  VERBATIM_RETURN_IF_ERROR(data.check());
  PrintScores(flags, recording->run, count, metrics);
  return absl::OkStatus();
}

}  // namespace verbatim

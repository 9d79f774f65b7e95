// verbatim sweep, report, eval and sample.
#include <unistd.h>
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/eval/eval.h"
#include "analysis/eval/sample.h"
#include "analysis/page/report.h"
#include "analysis/report/curve.h"
#include "analysis/sweep/point.h"
#include "analysis/sweep/summary.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "data/splits.h"
#include "evidence/outputs.h"

namespace verbatim {
namespace {

using sweep::Table;

std::string SweepText(std::string_view format, const sweep::Results& results,
                      const std::vector<Table>& tables, const SweepOutcome& outcome) {
  const std::string& id = results.id();
  if (format == "json") {
    Json json = {{"format", 1},
                 {"name", results.name()},
                 {"id", id},
                 {"result", OrNull(results.result())},
                 {"runs_computed", outcome.runs_computed},
                 {"steps_computed", outcome.steps_computed}};
    for (const Table& table : tables) json[table.key] = AsJson(table);
    return JsonText(json);
  }
  if (format == "csv") return AsCsv(tables.back());
  std::string text;
  for (const Table& table : tables)
    absl::StrAppend(&text,
                    format == "text"    ? AsText(table)
                    : format == "latex" ? AsLatex(table)
                                        : AsMarkdown(table),
                    "\n");
  const std::string result = results.has_result() ? results.result() : "none yet";
  if (format == "latex") return absl::StrCat(text, "% Sweep id ", id, "\n% Result ", result, "\n");
  if (format == "markdown")
    return absl::StrCat(text, "Sweep id `", id, "`, result `", result, "`.\n");
  return text + TableText({{"sweep", results.name()}, {"id", id}, {"result", result}}, "ll");
}

absl::StatusOr<std::vector<Table>> ChosenTables(const sweep::Results& results,
                                                const std::string& only) {
  VERBATIM_RETURN_IF_ERROR(CheckAnalysis(results));
  std::vector<Table> tables = Tables(results);
  tables.insert(tables.begin(), SettingsTable(results));
  std::erase_if(tables, [&](const Table& table) {
    return table.rows.empty() || (!only.empty() && table.key != only);
  });
  if (tables.empty())
    return BadInput("--table ", only, " needs ",
                    only == "target" ? "a spec with a target" : "two settings");
  return tables;
}

absl::StatusOr<Recording> FindWeights(Invocation& call) {
  VERBATIM_ASSIGN_OR_RETURN(const NamedExperiment experiment,
                            call.Find(call.flags().words.front()));
  VERBATIM_ASSIGN_OR_RETURN(const Recording* const recording, WithWeights(experiment));
  if (!recording->from_this_code) Say("The weights are from " + recording->where + ".");
  return *recording;
}

absl::Status WriteImages(const Flags& flags, const TrainedModel& model) {
  for (const char* flag : {"prompt", "tokens", "temperature"}) {
    if (flags.Has(flag))
      return BadInput("--", flag, " is for text, and this experiment has images");
  }
  const std::string path = flags.Has("out") ? flags.out : "sample.png";
  VERBATIM_RETURN_IF_ERROR(CheckOutput(path, Output::kSample));
  VERBATIM_ASSIGN_OR_RETURN(const std::string png,
                            SampleImages(model, flags.images, flags.sample.seed));
  VERBATIM_RETURN_IF_ERROR(WriteOutput(path, Output::kSample, MarkedAsSample(png)));
  Print(absl::StrCat("Drew ", flags.images, flags.images == 1 ? " image" : " images", " into ",
                     Printable(path), "\n"));
  return absl::OkStatus();
}

}  // namespace

absl::Status SweepCommand(Invocation& call) {
  const Flags& flags = call.flags();
  const std::string format = flags.Has("format") ? flags.format : flags.json ? "json" : "text";
  constexpr std::array kFormats = {"text", "csv", "markdown", "latex", "json"};
  if (std::ranges::count(kFormats, format) == 0)
    return BadInput("--format ", format, " is none of ", absl::StrJoin(kFormats, ", "));
  VERBATIM_ASSIGN_OR_RETURN(LoadedSweep loaded, LoadSweep(call, call.Sweep()));
  sweep::Results& results = loaded.results;
  SweepOutcome outcome;
  if (!loaded.results_file.empty()) {
    Say("As recorded in " + loaded.results_file + "; `verbatim verify` trains them anew.");
  } else {
    VERBATIM_ASSIGN_OR_RETURN(const SweepOptions options, call.BeginSweep());
    if (flags.dry_run) {
      VERBATIM_ASSIGN_OR_RETURN(const Table plan, PlanSweep(call, results, options));
      Print(SweepText(format, results, {plan}, outcome));
      return absl::OkStatus();
    }
    VERBATIM_ASSIGN_OR_RETURN(outcome, RunSweep(call, results, options));
    Say(absl::StrCat("Computed ", CountText(outcome.steps_computed), " steps in ",
                     outcome.runs_computed, " of ", SweepTasks(results, {}).size(), " runs."));
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<Table> tables, ChosenTables(results, flags.table));
  Print(SweepText(format, results, tables, outcome));
  return outcome.verdict;
}

absl::Status ReportCommand(Invocation& call) {
  const Flags& flags = call.flags();
  ReportRequest request = {call.Sweep(), flags.baseline};
  if (flags.Has("tokens")) request.tokens = flags.sample.tokens;
  page::ChartOptions options;
  if (flags.Has("by")) options.by_epoch = flags.by == "epoch";
  options.from = flags.from;
  options.logarithmic = flags.log;
  if (flags.band == "interval") options.band = page::Band::kInterval;
  if (flags.band == "range") options.band = page::Band::kRange;
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                            WriteReport(call, request, options, flags.out));
  for (const std::string& path : paths) Print(Printable(path) + "\n");
  return absl::OkStatus();
}

absl::Status EvalCommand(Invocation& call) {
  const Flags& flags = call.flags();
  if (flags.Has("split") && flags.Has("file")) return BadInput("give --split or --file, not both");
  VERBATIM_ASSIGN_OR_RETURN(const Recording recording, FindWeights(call));
  VERBATIM_ASSIGN_OR_RETURN(
      const Evaluation found,
      Eval(call, recording, {*SplitCalled(flags.split), flags.file, flags.out, call.device()}));
  const RunInfo& run = recording.run;
  if (flags.json) {
    Json metrics;
    for (const auto& [name, value] : found.metrics) metrics[name] = value;
    Print(JsonText({{"format", 1},
                    {"name", run.spec().name()},
                    {"id", run.id()},
                    {"result", run.result()},
                    {"split", OnlyIf(flags.file.empty(), flags.split)},
                    {"file", OrNull(flags.file)},
                    {"examples", found.examples},
                    {"metrics", metrics},
                    {"predictions", OrNull(flags.out)}}));
    return absl::OkStatus();
  }
  std::vector<std::vector<std::string>> rows = {
      {"experiment", run.spec().name()},
      {"result", run.result()},
      {"examples",
       absl::StrCat(CountText(found.examples), " of ",
                    flags.file.empty() ? "the " + flags.split + " split" : flags.file)}};
  for (const auto& [name, value] : found.metrics) rows.push_back({name, LossText(value)});
  if (flags.Has("out")) rows.push_back({"predictions", flags.out});
  Print(TableText(rows, "ll"));
  return absl::OkStatus();
}

absl::Status SampleCommand(Invocation& call) {
  const Flags& flags = call.flags();
  if (flags.sample.tokens == 0) return BadInput("--tokens must be at least 1");
  VERBATIM_ASSIGN_OR_RETURN(const Recording recording, FindWeights(call));
  VERBATIM_ASSIGN_OR_RETURN(const TrainedModel model, LoadTrainedModel(call, recording));
  if (model.data.dataset->shape().channels > 0) return WriteImages(flags, model);
  if (flags.Has("images") || flags.Has("out"))
    return BadInput("--images and --out are for models of images; text goes to stdout");
  // A model can emit any character, and a terminal would obey some.
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  // The prompt waits for the first token, so that an error leaves stdout empty.
  std::string pending = flags.Has("prompt") ? flags.sample.prompt : "";
  VERBATIM_RETURN_IF_ERROR(SampleText(model, flags.sample, [&](std::string_view token) {
    pending += token;
    Print(terminal ? Printable(pending, "\n\t") : pending);
    pending.clear();
  }));
  Print("\n");
  return absl::OkStatus();
}

}  // namespace verbatim

// verbatim list, id and show.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/extension.h"
#include "base/status.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/model_summary.h"
#include "pipeline/cli/pins.h"
#include "pipeline/cli/subject.h"
#include "pipeline/report/citation.h"
#include "pipeline/report/run_report.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/published.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/spec.h"

namespace verbatim {
namespace {

std::string DataKind(const Experiment& spec) {
  if (spec.data().source().empty()) return "generated";
  return DataIsPublic(spec) ? "download" : "no download";
}

absl::Status ListModels(bool as_json) {
  std::map<std::string, std::vector<std::string>, std::less<>> users;
  for (const auto& [name, text] : BuiltIn().experiments) {
    VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, ParseSpec(text, name + ".textproto"));
    users[ChosenExtension(spec.model())].push_back(name);
  }
  Rows rows = {{"Model", "What it is, and the experiments that use it"}};
  std::string json;
  for (const auto* field : FieldsOf(*Model::descriptor())) {
    const std::string extension(field->full_name());
    const std::string summary(
        Registry<ModelSummary>::Find(extension).value_or(ModelSummary()).text);
    std::vector<std::string>& experiments = users[extension];
    rows.push_back({std::string(field->name()), summary});
    if (!experiments.empty()) rows.push_back({"", "  " + absl::StrJoin(experiments, ", ")});
    for (std::string& name : experiments) name = JsonString(name);
    json += JsonObject()
                .Add("format", 1)
                .Add("name", JsonString(field->name()))
                .Add("extension", JsonString(extension))
                .Add("description", JsonStringOrNull(summary))
                .Add("experiments", JsonArray(experiments))
                .OneLine() +
            "\n";
  }
  Print(as_json ? json : TableText(rows, "ll"));
  if (!as_json) {
    Say("\n--set model=NAME takes an experiment's model, or a model at its defaults; then\n"
        "--set model.MODEL.FIELD=VALUE changes or completes it.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ListCommand(Invocation& call) {
  if (call.arguments().Has("models")) return ListModels(call.arguments().Has("json"));
  VERBATIM_ASSIGN_OR_RETURN(const auto pins, ListPins(call.arguments().Text("pins")));
  std::set<std::string> pinned;
  for (const PinFile& pin : pins) pinned.insert(pin.id);
  std::set<std::string> listed;
  Rows rows = {{"Name", "Id", "Pinned", "Data", "Description"}};
  std::string json;
  for (const auto& [name, text] : BuiltIn().experiments) {
    VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, ParseSpec(text, name + ".textproto"));
    VERBATIM_ASSIGN_OR_RETURN(const std::string id, IdWithoutFiles(call, spec));
    listed.insert(id);
    rows.push_back({name, id.empty() ? "-" : id.substr(0, 12),
                    id.empty()            ? "-"
                    : pinned.contains(id) ? "yes"
                                          : "no",
                    DataKind(spec), spec.description()});
    json += JsonObject()
                .Add("format", 1)
                .Add("name", JsonString(name))
                .Add("id", JsonStringOrNull(id))
                .Add("pinned", pinned.contains(id) ? "true" : "false")
                .Add("data", JsonString(DataKind(spec)))
                .Add("description", JsonString(spec.description()))
                .OneLine() +
            "\n";
  }
  if (call.arguments().Has("json")) {
    Print(json);
    return absl::OkStatus();
  }
  Print(TableText(rows, "lllll"));
  Rows others = {{"Other pins", "Id"}};
  for (const PinFile& pin : pins) {
    if (listed.insert(pin.id).second) others.push_back({pin.path, pin.id.substr(0, 12)});
  }
  if (others.size() > 1) Print("\n" + TableText(others, "ll"));
  return absl::OkStatus();
}

absl::Status IdCommand(Invocation& call) {
  for (const std::string& word : call.arguments().words()) {
    VERBATIM_ASSIGN_OR_RETURN(Subject subject, LoadSubject(call, word, call.Overrides()));
    VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
    Print(subject.id + "\n");
  }
  return absl::OkStatus();
}

absl::Status ShowCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  if (flags.Has("spec") && flags.Has("json")) return BadInput("give --spec or --json, not both");
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject,
                            FindSubject(call, flags.words().front(), call.Overrides()));
  if (flags.Has("spec")) {
    // These escapes are also the text format's own.
    Print(Printable(PrintSpec(WithoutSecrets(subject.spec)), "\n"));
    return absl::OkStatus();
  }
  const Recording* shown = Fullest(subject);
  RunInfo run = shown == nullptr ? RunInfo() : shown->run;
  run.set_id(subject.id);
  *run.mutable_spec() = subject.spec;
  std::vector<std::string> checkpoints;
  if (shown != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> steps, ListCheckpoints(call, *shown));
    for (const int64_t step : steps) checkpoints.push_back(absl::StrCat(step));
  }
  if (flags.Has("json")) {
    Print(ResultsJson(run)
              .Add("source", shown == nullptr ? "null" : JsonString(shown->where))
              .Add("checkpoints", JsonArray(checkpoints))
              .OneLine() +
          "\n");
    return absl::OkStatus();
  }

  Rows rows = RunRows(run);
  if (run.spec().has_description()) rows.insert(rows.begin() + 1, {"", run.spec().description()});
  const std::string& credit = run.spec().data().credit();
  rows.push_back({"data", DataKind(run.spec()) + (credit.empty() ? "" : "; " + credit)});
  for (const auto& row : ProvenanceRows(run)) rows.push_back(row);
  if (!checkpoints.empty()) rows.push_back({"checkpoints", absl::StrJoin(checkpoints, ", ")});
  if (shown != nullptr) rows.push_back({"from", shown->where});
  for (const Recording& other : subject.recordings) {
    if (&other == shown) continue;
    const bool conflict =
        run.has_result() && other.run.has_result() && other.run.result() != run.result();
    rows.push_back({conflict ? "CONFLICT" : "also",
                    absl::StrCat(other.where, ": ", other.run.steps_done(), " steps",
                                 conflict ? ", result " + other.run.result() : "")});
  }
  Print(TableText(rows, "ll"));
  if (const std::string epochs = EpochTable(run); !epochs.empty()) Print("\n" + epochs);
  return absl::OkStatus();
}

}  // namespace verbatim

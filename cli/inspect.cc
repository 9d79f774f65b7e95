// verbatim list, id, show, data show, init and the graph commands.
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/data_summary/data_summary.h"
#include "analysis/init/init.h"
#include "analysis/report/run_json.h"
#include "analysis/report/run_report.h"
#include "base/extension.h"
#include "base/io/file.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "evidence/cite.h"
#include "evidence/lookup.h"
#include "evidence/pins.h"
#include "models/graph/graph_file.h"
#include "models/graph/listed_ops.h"
#include "models/graph/saving.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/spec/catalogue.h"
#include "pipeline/spec/model_summary.h"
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
    VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, BuiltInSpec(name));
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
    json += JsonText({{"format", 1},
                      {"name", field->name()},
                      {"extension", extension},
                      {"description", OrNull(summary)},
                      {"experiments", experiments}});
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
  if (call.flags().models) return ListModels(call.flags().json);
  VERBATIM_ASSIGN_OR_RETURN(const auto pins, ListPins(call.flags().pins));
  std::set<std::string> pinned;
  for (const PinFile& pin : pins) pinned.insert(pin.id);
  std::set<std::string> listed;
  Rows rows = {{"Name", "Id", "Pinned", "Data", "Description"}};
  std::string json;
  for (const auto& [name, text] : BuiltIn().experiments) {
    VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, BuiltInSpec(name));
    VERBATIM_ASSIGN_OR_RETURN(const std::string id, IdWithoutFiles(call, spec));
    listed.insert(id);
    rows.push_back({name, id.empty() ? "-" : id.substr(0, 12),
                    id.empty()            ? "-"
                    : pinned.contains(id) ? "yes"
                                          : "no",
                    DataKind(spec), spec.description()});
    json += JsonText({{"format", 1},
                      {"name", name},
                      {"id", OrNull(id)},
                      {"pinned", pinned.contains(id)},
                      {"data", DataKind(spec)},
                      {"description", spec.description()}});
  }
  if (call.flags().json) {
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
  for (const std::string& word : call.flags().words) {
    VERBATIM_ASSIGN_OR_RETURN(NamedExperiment experiment, call.Load(word));
    VERBATIM_RETURN_IF_ERROR(Identify(call, experiment));
    Print(experiment.id + "\n");
  }
  return absl::OkStatus();
}

absl::Status ShowCommand(Invocation& call) {
  const Flags& flags = call.flags();
  if (flags.Has("spec") && flags.json) return BadInput("give --spec or --json, not both");
  VERBATIM_ASSIGN_OR_RETURN(const NamedExperiment experiment, call.Find(flags.words.front()));
  if (flags.Has("spec")) {
    // These escapes are also the text format's own.
    Print(Printable(PrintSpec(WithoutSecrets(experiment.spec)), "\n"));
    return absl::OkStatus();
  }
  const Recording* shown = Fullest(experiment);
  RunInfo run = shown == nullptr ? RunInfo() : shown->run;
  run.set_id(experiment.id);
  *run.mutable_spec() = experiment.spec;
  std::vector<int64_t> checkpoints;
  if (shown != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(checkpoints, ListCheckpoints(call, *shown));
  }
  if (flags.json) {
    Json json = ResultsJson(run);
    json.update(
        {{"source", shown == nullptr ? Json() : Json(shown->where)}, {"checkpoints", checkpoints}});
    Print(JsonText(json));
    return absl::OkStatus();
  }

  Rows rows = RunRows(run);
  if (run.spec().has_description()) rows.insert(rows.begin() + 1, {"", run.spec().description()});
  const std::string& credit = run.spec().data().credit();
  rows.push_back({"data", DataKind(run.spec()) + (credit.empty() ? "" : "; " + credit)});
  for (const auto& row : ProvenanceRows(run)) rows.push_back(row);
  if (!checkpoints.empty()) rows.push_back({"checkpoints", absl::StrJoin(checkpoints, ", ")});
  if (shown != nullptr) rows.push_back({"from", shown->where});
  for (const Recording& other : experiment.recordings) {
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

absl::Status DataShowCommand(Invocation& call) {
  VERBATIM_ASSIGN_OR_RETURN(NamedExperiment experiment, call.Load(call.flags().words.front()));
  VERBATIM_RETURN_IF_ERROR(Identify(call, experiment));
  const Experiment& spec = experiment.spec;
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.store());
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset opened, OpenDataset(spec, *store, call.fetch()));
  const Data& data = spec.data();
  const int64_t batch_size = spec.training().batch_size();
  std::string text;
  if (call.flags().json) {
    Json json = {{"name", spec.name()},
                 {"reader", ChosenExtension(data)},
                 {"records_sha256", data.records_sha256()},
                 {"credit", OrNull(data.credit())}};
    json.update(DataSummaryJson(*opened.dataset, batch_size));
    text = JsonText(json);
  } else {
    text = absl::StrCat(Printable(spec.name()), ": [", ChosenExtension(data), "], records ",
                        data.records_sha256(), "\n", Printable(data.credit()),
                        data.credit().empty() ? "\n" : "\n\n",
                        DataSummaryText(*opened.dataset, batch_size));
  }
  VERBATIM_RETURN_IF_ERROR(opened.check());
  Print(text);
  return absl::OkStatus();
}

absl::Status InitCommand(Invocation& call) {
  const Flags& flags = call.flags();
  const std::string& path = flags.spec;
  if (path.empty())
    return BadInput("init needs --spec FILE, the spec to write, such as my.textproto");
  if (StatFile(path).ok()) return BadInput(path, " exists; remove it or give another name");
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.store());
  VERBATIM_ASSIGN_OR_RETURN(
      const FirstSpec spec,
      ProposeSpec({flags.words, flags.label, path, flags.spellings, flags.model, flags.tokenizer,
                   flags.group, flags.time, flags.date_format},
                  *store, call.fetch()));
  if (const size_t slash = path.rfind('/'); slash != std::string::npos)
    VERBATIM_RETURN_IF_ERROR(MakeDirectories(path.substr(0, slash + 1)));
  VERBATIM_RETURN_IF_ERROR(WriteFile(path, spec.text));
  for (const std::string& note : spec.notes) Print(Printable(note) + ".\n");
  const std::string word = Printable(ShellWord((path.starts_with('-') ? "./" : "") + path));
  Print(absl::StrCat(spec.summary, ".\nWrote ", Printable(path),
                     ". Read it, and then:\n  verbatim data show ", word, "\n  verbatim run ", word,
                     "\n"));
  return absl::OkStatus();
}

absl::Status GraphShowCommand(Invocation& call) {
  const std::string& path = call.flags().words.front();
  const absl::StatusOr<std::string> file = ReadFile(path, saved::kMaxGraphBytes);
  if (!file.ok()) return BadInput(file.status().message());
  const absl::StatusOr<saved::Graph> graph = saved::ParseGraph(*file);
  if (graph.ok()) Print(Printable(saved::Listing(*graph), "\n"));
  return WithContext(graph.status(), path);
}

absl::Status GraphOpsCommand(Invocation& /*call*/) {
  Print(absl::StrJoin(saved::ListedOps(), "\n") + "\n");
  return absl::OkStatus();
}

absl::Status GraphSaveCommand(Invocation& call) {
  return saved::FinishSaving(call.flags().words[0]);
}

}  // namespace verbatim

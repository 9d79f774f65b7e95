// verbatim sweep.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/sweep_subject.h"
#include "pipeline/cli/sweep_training.h"
#include "pipeline/report/text.h"
#include "pipeline/sweep/point.h"
#include "pipeline/sweep/results.h"
#include "pipeline/sweep/summary.h"

namespace verbatim {
namespace {

using sweep::Point;
using sweep::Results;
using sweep::Table;

constexpr auto kFormats =
    std::to_array<std::string_view>({"text", "csv", "markdown", "latex", "json"});
constexpr auto kTables =
    std::to_array<std::string_view>({"settings", "means", "paired", "target", "runs"});

struct Work {
  int64_t runs = 0;
  int64_t steps = 0;
};

std::string FormatOf(const Arguments& flags) {
  return flags.Text("format", flags.Has("json") ? "json" : "text");
}

absl::Status CheckOutputFlags(const Arguments& flags) {
  if (std::ranges::count(kFormats, FormatOf(flags)) == 0) {
    return BadInput("--format ", FormatOf(flags), " is none of ", absl::StrJoin(kFormats, ", "));
  }
  if (flags.Has("table") && std::ranges::count(kTables, flags.Text("table")) == 0) {
    return BadInput("--table ", flags.Text("table"), " is none of ", absl::StrJoin(kTables, ", "));
  }
  return absl::OkStatus();
}

std::string Json(const Results& results, const std::vector<Table>& tables, const Work& work) {
  JsonObject json;
  json.Add("format", 1)
      .Add("name", JsonString(results.name()))
      .Add("id", JsonString(results.id()))
      .Add("result", JsonStringOrNull(results.result()))
      .Add("runs_computed", work.runs)
      .Add("steps_computed", work.steps);
  for (const Table& table : tables) json.Add(table.key, AsJson(table));
  return json.OneLine() + "\n";
}

std::string Output(std::string_view format, const Results& results,
                   const std::vector<Table>& tables, const Work& work) {
  if (format == "json") return Json(results, tables, work);
  if (format == "csv") return AsCsv(tables.back());
  std::string text;
  for (const Table& table : tables) {
    absl::StrAppend(&text,
                    format == "text"    ? AsText(table)
                    : format == "latex" ? AsLatex(table)
                                        : AsMarkdown(table),
                    "\n");
  }
  const std::string& id = results.id();
  const std::string result = results.has_result() ? results.result() : "none yet";
  if (format == "latex") return absl::StrCat(text, "% Sweep id ", id, "\n% Result ", result, "\n");
  if (format == "markdown")
    return absl::StrCat(text, "Sweep id `", id, "`, result `", result, "`.\n");
  return text + TableText({{"sweep", results.name()}, {"id", id}, {"result", result}}, "ll");
}

absl::Status PrintTables(const Arguments& flags, const Results& results, const Work& work) {
  VERBATIM_RETURN_IF_ERROR(CheckAnalysis(results));
  std::vector<Table> tables = Tables(results);
  if (Table settings = SettingsTable(results); !settings.rows.empty())
    tables.insert(tables.begin(), std::move(settings));
  if (flags.Has("table")) {
    std::erase_if(tables, [&](const Table& table) { return table.key != flags.Text("table"); });
  }
  if (tables.empty()) {
    return BadInput("--table ", flags.Text("table"), " needs ",
                    flags.Text("table") == "target" ? "a spec with a target" : "two settings");
  }
  Print(Output(FormatOf(flags), results, tables, work));
  return absl::OkStatus();
}

absl::Status DryRun(Invocation& call, const Results& results, const std::vector<SweepTask>& tasks) {
  Table table = {"plan",
                 "",
                 {{"setting", "Setting"},
                  {"seed", "Seed", sweep::Column::Kind::kNumber},
                  {"id", "Id", sweep::Column::Kind::kHash},
                  {"status", "Status"},
                  {"action", "Action"}},
                 {}};
  int to_train = 0;
  for (const SweepTask& task : tasks) {
    if (!task.in_part) continue;
    Point& point = *task.point;
    VERBATIM_RETURN_IF_ERROR(
        CollectPoint(call, Evidence::kThisCode, *task.setting, point).status());
    const bool rerun = call.arguments().Has("rerun");
    const bool cached =
        !rerun && (point.has_result() || point.has_diverged_at() || point.has_error());
    to_train += cached ? 0 : 1;
    table.rows.push_back({sweep::TextCell(task.setting->name()),
                          sweep::TextCell(absl::StrCat(point.seed())), sweep::HashCell(point.id()),
                          sweep::TextCell(StatusText(point)),
                          sweep::TextCell(cached                        ? "cached"
                                          : point.steps() > 0 && !rerun ? "resume"
                                                                        : "train")});
  }
  table.caption = absl::StrCat(to_train, " of ", table.rows.size(), " runs would be trained.");
  Print(Output(FormatOf(call.arguments()), results, {table}, {}));
  return absl::OkStatus();
}

}  // namespace

absl::Status SweepCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  VERBATIM_RETURN_IF_ERROR(CheckOutputFlags(flags));
  VERBATIM_ASSIGN_OR_RETURN(SweepSubject subject, LoadSweep(call));
  Results& results = subject.results;
  if (!subject.results_file.empty()) {
    Say("As recorded in " + subject.results_file + "; `verbatim verify` trains them anew.");
    return PrintTables(flags, results, {});
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<SweepTask> tasks, SweepTasks(flags, results));
  if (flags.Has("dry_run")) return DryRun(call, results, tasks);

  Work work;
  int failures = 0;
  int bad_inputs = 0;
  absl::Status training = TrainTasks(
      call, tasks, /*independent=*/false,
      [&](const SweepTask& task, const sweep::Attempt& attempt) {
        *task.point = attempt.point();
        work.runs += attempt.steps_computed() > 0 ? 1 : 0;
        work.steps += attempt.steps_computed();
        failures += task.point->has_result() ? 0 : 1;
        bad_inputs +=
            attempt.code() == static_cast<int>(absl::StatusCode::kInvalidArgument) ? 1 : 0;
        const bool cached = attempt.steps_computed() == 0 && !task.point->has_error();
        return StatusText(*task.point) + (cached ? " (cached)" : "");
      });
  if (!absl::IsCancelled(training)) VERBATIM_RETURN_IF_ERROR(training);
  // The other parts' runs, and those that an interruption kept from starting.
  for (const SweepTask& task : tasks) {
    Point& point = *task.point;
    if (point.has_steps() || point.has_diverged_at() || point.has_error()) continue;
    VERBATIM_RETURN_IF_ERROR(
        CollectPoint(call, Evidence::kThisCode, *task.setting, point).status());
  }
  Seal(results);
  Say(absl::StrCat("Computed ", CountText(work.steps), " steps in ", work.runs, " of ",
                   tasks.size(), " runs."));
  VERBATIM_RETURN_IF_ERROR(PrintTables(flags, results, work));
  if (!training.ok() || failures == 0) return training;
  return {bad_inputs == failures ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kAborted,
          absl::StrCat(failures, " of ", tasks.size(), " runs failed")};
}

}  // namespace verbatim

// verbatim verify, given a sweep's results.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/subject.h"
#include "pipeline/cli/sweep_subject.h"
#include "pipeline/cli/sweep_training.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/native.h"
#include "pipeline/sweep/point.h"
#include "pipeline/sweep/summary.h"
#include "pipeline/trace/closeness.h"
#include "pipeline/trace/thin.h"
#include "pipeline/trace/trace.h"

namespace verbatim {
namespace {

// A record for each window of steps, with the validation at its end if there is one.
Curve CurveOf(const sweep::Point& point) {
  Curve curve;
  const sweep::Series* losses = FindSeries(point, sweep::kBatchLoss);
  for (int i = 0; losses != nullptr && i < losses->step_size(); ++i) {
    StepRecord& step = *curve.add_step();
    step.set_number(losses->step(i));
    step.set_mean_loss(losses->value(i));
  }
  for (const sweep::Series& series : point.curve()) {
    if (&series == losses || series.metric() == sweep::kGradNorm ||
        series.metric() == sweep::kTrainLoss)
      continue;
    for (int i = 0; i < series.step_size(); ++i) {
      if (RecordOf(curve, series.step(i)) == nullptr) continue;
      Metric& metric =
          *curve.mutable_step(RecordsUpTo(curve, series.step(i)) - 1)->add_validation();
      metric.set_name(series.metric());
      metric.set_value(series.value(i));
    }
  }
  return curve;
}

// Empty if there is none.
std::string Difference(const SweepTask& task, const sweep::Point& actual,
                       std::optional<double> tolerance) {
  const sweep::Point& recorded = *task.point;
  const Experiment& spec = task.setting->spec();
  if (!IsNative(spec) || recorded.has_diverged_at() != actual.has_diverged_at()) {
    return PointDifference(recorded, actual);
  }
  if (actual.has_diverged_at()) return "";
  const Closeness closeness =
      MeasureCloseness(CurveOf(recorded), CurveOf(actual),
                       tolerance.value_or(DefaultTolerance(spec)), actual.has_result());
  return closeness.within_tolerance() ? "" : closeness.summary;
}

struct Findings {
  // Returns the words for the task's line.
  std::string Add(const SweepTask& task, const sweep::Attempt& attempt) {
    const sweep::Point& actual = attempt.point();
    steps_computed += attempt.steps_computed();
    const auto code = static_cast<absl::StatusCode>(attempt.code());
    if (actual.has_error() && !actual.error().starts_with("NOT REPRODUCED")) {
      trouble.Update({code, absl::StrCat(task.Name(), " could not be checked: ", actual.error())});
      return StatusText(actual);
    }
    const std::string difference =
        actual.has_error() ? actual.error() : Difference(task, actual, tolerance);
    if (!difference.empty()) {
      differences.push_back(absl::StrCat(task.Name(), ": ", difference));
      return "DIFFERS: " + difference;
    }
    ++checked;
    if (actual.has_result()) {
      ++whole;
      return "agrees";
    }
    whole += actual.has_diverged_at() ? 1 : 0;
    return actual.has_diverged_at() ? StatusText(actual) + ", as recorded"
                                    : absl::StrCat("agrees up to step ", actual.steps());
  }

  std::optional<double> tolerance;  // The user's, for NATIVE runs.
  int64_t checked = 0;              // The runs that agree as far as they were trained.
  int64_t whole = 0;                // Those of them that were trained to their end.
  int64_t steps_computed = 0;
  std::vector<std::string> differences;
  absl::Status trouble;
};

// At least as far as the first recorded value, so that something is compared.
int64_t StopAfter(const sweep::Point& point, int64_t steps) {
  const sweep::Series* first = FindSeries(point, sweep::kBatchLoss);
  return steps == 0 || first == nullptr ? steps : std::max(steps, first->step(0));
}

void PrintVerdict(const Arguments& flags, const SweepSubject& subject, int64_t runs,
                  const Findings& findings) {
  const sweep::Results& results = subject.results;
  const bool differs = !findings.differences.empty();
  const bool verified = findings.whole == runs;
  const bool native = HasNativeRuns(results);
  std::vector<std::string> strings;
  std::string lines;
  for (const std::string& difference : findings.differences) {
    strings.push_back(JsonString(difference));
    absl::StrAppend(&lines, "  ", Printable(difference), "\n");
  }
  const std::string file = Printable(subject.results_file);
  if (flags.Has("json")) {
    Print(JsonObject()
              .Add("format", 1)
              .Add("name", JsonString(results.name()))
              .Add("id", JsonString(results.id()))
              .Add("result", JsonStringOrNull(verified && !native ? results.result() : ""))
              .Add("verdict", JsonString(differs     ? "differs"
                                         : !verified ? "partial"
                                         : native    ? "within_tolerance"
                                                     : "verified"))
              .Add("runs", runs)
              .Add("runs_verified", findings.whole)
              .Add("steps_computed", findings.steps_computed)
              .Add("differences", JsonArray(strings))
              .OneLine() +
          "\n");
  } else if (differs) {
    Print(absl::StrCat("NOT REPRODUCED: ", strings.size(), " of ", runs, " runs of ", file, "\n",
                       lines));
  } else if (verified && native) {
    Print(absl::StrCat("WITHIN TOLERANCE: all ", runs, " runs agree with ", file,
                       ". Those with NATIVE numerics hold within a tolerance only.\nid      ",
                       results.id(), "\n"));
  } else if (verified) {
    Print(absl::StrCat("VERIFIED: all ", runs, " runs agree bit for bit with ", file, ".\nid      ",
                       results.id(), "\nresult  ", results.result(), "\n"));
  } else {
    Print(absl::StrCat("PARTIAL: ", findings.checked, " of ", runs, " runs agree with ", file, ", ",
                       findings.whole,
                       " of them to their end. The sweep's result is not checked.\nid      ",
                       results.id(), "\n"));
  }
  const sweep::Table settings = SettingsTable(results);
  if (!flags.Has("json") && !settings.rows.empty()) Print("\n" + AsText(settings));
}

}  // namespace

absl::Status VerifyRunOrSweepCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  if (!NamesSweep(flags)) {
    if (flags.Has("jobs") || flags.Has("part")) return BadInput("--jobs and --part are for sweeps");
    return VerifyCommand(call);
  }
  VERBATIM_ASSIGN_OR_RETURN(const int64_t steps, flags.Steps("steps"));
  const std::string cited = absl::AsciiStrToLower(flags.Text("result"));
  if (!cited.empty() && !IsSha256(cited)) return BadInput("--result takes 64 hexadecimal digits");
  VERBATIM_ASSIGN_OR_RETURN(SweepSubject subject, LoadSweep(call));
  if (subject.results_file.empty()) {
    return BadInput(flags.words().front(),
                    " describes a sweep but holds no results; verify the "
                    "file that `verbatim export` makes of it");
  }
  if (!cited.empty() && cited != subject.results.result()) {
    return absl::DataLossError(absl::StrCat(subject.results_file, " has the result ",
                                            subject.results.result(), ", not ", cited));
  }
  VERBATIM_RETURN_IF_ERROR(AnchorPaths(subject));
  VERBATIM_ASSIGN_OR_RETURN(std::vector<SweepTask> tasks, SweepTasks(flags, subject.results));
  for (SweepTask& task : tasks) task.stop_after = StopAfter(*task.point, steps);
  Findings findings;
  if (flags.Has("tolerance")) {
    VERBATIM_ASSIGN_OR_RETURN(findings.tolerance,
                              ToleranceOf(flags, HasNativeRuns(subject.results), 0));
  }
  VERBATIM_RETURN_IF_ERROR(TrainTasks(
      call, tasks, /*independent=*/true, [&](const SweepTask& task, const sweep::Attempt& attempt) {
        return StopRequested() ? "interrupted" : findings.Add(task, attempt);
      }));
  if (findings.differences.empty()) VERBATIM_RETURN_IF_ERROR(findings.trouble);
  PrintVerdict(flags, subject, std::ssize(tasks), findings);
  if (findings.differences.empty()) return absl::OkStatus();
  return absl::DataLossError("this sweep differs from " + subject.results_file);
}

}  // namespace verbatim

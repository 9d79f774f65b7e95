#include "analysis/sweep/train.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "analysis/sweep/point.h"
#include "analysis/sweep/results.h"
#include "analysis/sweep/summary.h"
#include "base/io/processes.h"
#include "base/status.h"
#include "evidence/run.h"
#include "evidence/verify.h"
#include "numerics/runtime.h"
#include "pipeline/distributed/shared_memory.h"
#include "pipeline/energy/energy_meter.h"
#include "pipeline/spec/native.h"

namespace verbatim {
namespace {

using sweep::Attempt;
using sweep::Point;

// In the child. It opens a store of its own, since a connection cannot be shared.
absl::Status Train(Context context, const SweepTask& task, RunOptions options, Attempt& attempt) {
  VERBATIM_RETURN_IF_ERROR(StartOpenMp());
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, context.store());
  VERBATIM_ASSIGN_OR_RETURN(NamedExperiment experiment,
                            ExperimentOfPoint(context, *task.setting, *task.point));
  Point& point = *attempt.mutable_point();
  const bool native = IsNative(experiment.spec);
  if (const auto step = KnownDivergence(*store, experiment.spec);
      step && !options.independent && !options.rerun && !native) {
    point.set_diverged_at(*step);
    return absl::OkStatus();
  }
  if (options.independent) VERBATIM_RETURN_IF_ERROR(AddStoredRuns(context, experiment));

  if (task.stop_after > 0) options.stop_after = task.stop_after;
  std::optional<int64_t> steps_done;
  const auto observe = [&](const Trainer& trainer, const auto&... times) {
    steps_done = trainer.steps_done();
    attempt.set_steps_computed(attempt.steps_computed() + sizeof...(times));
    return absl::OkStatus();
  };
  AddObservers(observe, observe, options);
  const absl::StatusOr<CheckedRun> checked = Run(context, experiment, std::move(options));
  if (steps_done && absl::IsOutOfRange(checked.status())) {
    attempt.set_steps_computed(attempt.steps_computed() + 1);
    point.set_diverged_at(*steps_done + 1);
    return NoteDivergence(*store, experiment.spec, *steps_done + 1);
  }
  VERBATIM_RETURN_IF_ERROR(checked.status());
  const RunInfo& run = checked->outcome.run;
  for (const Recording& other : experiment.recordings) {
    if (!native && !other.is_pin() && run.has_result() && other.run.has_result() &&
        other.run.result() != run.result())
      VERBATIM_RETURN_IF_ERROR(Refute(context, other));
  }
  if (!checked->outcome.interrupted) VERBATIM_RETURN_IF_ERROR(checked->verdict);
  point = sweep::PointOf(run);
  return absl::OkStatus();
}

Attempt Unbegun(const SweepTask& task) {
  Attempt attempt;
  attempt.mutable_point()->set_seed(task.point->seed());
  attempt.mutable_point()->set_id(task.point->id());
  return attempt;
}

void NoteFailure(const absl::Status& status, Attempt& attempt) {
  if (status.ok()) return;
  attempt.set_code(status.raw_code());
  attempt.mutable_point()->set_error(status.message());
}

}  // namespace

std::string SweepTask::Name() const {
  return absl::StrCat(setting->name(), ", seed ", point->seed());
}

std::vector<SweepTask> SweepTasks(sweep::Results& results, const SweepOptions& options) {
  std::vector<SweepTask> tasks;
  int64_t index = 0;
  for (sweep::Setting& setting : *results.mutable_setting()) {
    for (Point& point : *setting.mutable_point()) {
      if (index++ % options.parts == options.part - 1) tasks.push_back({&setting, &point});
    }
  }
  return tasks;
}

absl::Status TrainTasks(Context& context, const std::vector<SweepTask>& tasks,
                        const SweepOptions& options,
                        const std::function<std::string(const SweepTask&, const Attempt&)>& done) {
  VERBATIM_RETURN_IF_ERROR(context.store().status());  // So that a bad store is told once.
  const int64_t jobs = std::max<int64_t>(1, std::min<int64_t>(options.jobs, std::ssize(tasks)));
  const int threads = numerics::Threads();
  const auto stopped = [&] { return context.fetch().stop != nullptr && *context.fetch().stop; };
  const auto in_child = [&](size_t i) {
    numerics::SetThreads(std::max<int>(1, threads / jobs));
    ContextOptions own = context.options();
    RunOptions run = options.run;
    own.watch = [&](const std::string& /*name*/, RunOptions& watched) {
      if (jobs == 1 && context.options().watch) context.options().watch(tasks[i].Name(), watched);
    };
    if (jobs > 1) {
      energy::MeterOptions meter;
      meter.unavailable = "the runs of --jobs share the counters";
      run.meter = energy::EnergyMeters(meter);
    }
    Attempt attempt = Unbegun(tasks[i]);
    NoteFailure(Train(Context(own), tasks[i], run, attempt), attempt);
    return attempt.SerializeAsString();
  };
  size_t ended = 0;
  const auto in_parent = [&](size_t i, const absl::StatusOr<std::string>& answer) {
    Attempt attempt = Unbegun(tasks[i]);
    NoteFailure(answer.status(), attempt);
    if (answer.ok() && !attempt.MergeFromString(*answer))
      NoteFailure(absl::InternalError("its process gave a garbled answer"), attempt);
    const std::string words = done(tasks[i], attempt);
    context.Note(absl::StrCat("[", ++ended, "/", tasks.size(), "] ", tasks[i].Name(), ": ", words));
  };
  numerics::SetThreads(1);
  RunInProcesses({tasks.size(), static_cast<size_t>(jobs), in_child, in_parent, stopped});
  numerics::SetThreads(threads);
  return stopped() ? absl::CancelledError("interrupted; the same command resumes there")
                   : absl::OkStatus();
}

absl::StatusOr<SweepOutcome> RunSweep(Context& context, sweep::Results& results,
                                      const SweepOptions& options) {
  SweepOutcome outcome;
  int failures = 0;
  int bad_inputs = 0;
  outcome.verdict = TrainTasks(
      context, SweepTasks(results, options), options,
      [&](const SweepTask& task, const Attempt& attempt) {
        *task.point = attempt.point();
        outcome.runs_computed += attempt.steps_computed() > 0 ? 1 : 0;
        outcome.steps_computed += attempt.steps_computed();
        failures += task.point->has_result() ? 0 : 1;
        bad_inputs +=
            attempt.code() == static_cast<int>(absl::StatusCode::kInvalidArgument) ? 1 : 0;
        const bool cached = attempt.steps_computed() == 0 && !task.point->has_error();
        return StatusText(*task.point) + (cached ? " (cached)" : "");
      });
  if (!absl::IsCancelled(outcome.verdict)) VERBATIM_RETURN_IF_ERROR(outcome.verdict);

  // The other parts' runs, and those that an interruption kept from starting.
  const std::vector<SweepTask> all = SweepTasks(results, {});
  for (const SweepTask& task : all) {
    Point& point = *task.point;
    if (point.has_steps() || point.has_diverged_at() || point.has_error()) continue;
    VERBATIM_RETURN_IF_ERROR(
        CollectPoint(context, Evidence::kThisCode, *task.setting, point).status());
  }
  Seal(results);
  if (failures > 0) {
    outcome.verdict.Update(
        {bad_inputs == failures ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kAborted,
         absl::StrCat(failures, " of ", all.size(), " runs failed")});
  }
  return outcome;
}

absl::StatusOr<sweep::Table> PlanSweep(Context& context, sweep::Results& results,
                                       const SweepOptions& options) {
  using sweep::TextCell;
  sweep::Table table = {"plan",
                        "",
                        {{"setting", "Setting"},
                         {"seed", "Seed", sweep::Column::Kind::kNumber},
                         {"id", "Id", sweep::Column::Kind::kHash},
                         {"status", "Status"},
                         {"action", "Action"}},
                        {}};
  int to_train = 0;
  for (const SweepTask& task : SweepTasks(results, options)) {
    Point& point = *task.point;
    VERBATIM_RETURN_IF_ERROR(
        CollectPoint(context, Evidence::kThisCode, *task.setting, point).status());
    const bool cached =
        !options.run.rerun && (point.has_result() || point.has_diverged_at() || point.has_error());
    const bool resumes = !options.run.rerun && point.steps() > 0;
    to_train += cached ? 0 : 1;
    table.rows.push_back({TextCell(task.setting->name()), TextCell(absl::StrCat(point.seed())),
                          sweep::HashCell(point.id()), TextCell(StatusText(point)),
                          TextCell(cached    ? "cached"
                                   : resumes ? "resume"
                                             : "train")});
  }
  table.caption = absl::StrCat(to_train, " of ", table.rows.size(), " runs would be trained.");
  return table;
}

}  // namespace verbatim

#include "pipeline/cli/sweep_training.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "numerics/runtime.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/energy_flags.h"
#include "pipeline/cli/progress.h"
#include "pipeline/cli/sweep_subject.h"
#include "pipeline/spec/native.h"
#include "pipeline/sweep/point.h"
#include "pipeline/sweep/processes.h"
#include "pipeline/team/shared_memory.h"

namespace verbatim {
namespace {

using sweep::Attempt;

constexpr uint64_t kMaxJobs = 256;

struct Manner {
  bool independent = false;
  bool alone = false;  // Whether it has the terminal and the machine to itself.
  int threads = 1;
};

// In the child. It opens a store of its own, since a connection cannot be shared.
absl::Status Train(const Arguments& flags, const SweepTask& task, const Manner& manner,
                   Attempt& attempt) {
  VERBATIM_ASSIGN_OR_RETURN(Invocation call, Invocation::Create(flags));
  numerics::SetThreads(manner.threads);
  VERBATIM_RETURN_IF_ERROR(StartOpenMp());
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject, PointSubject(call, *task.setting, *task.point));
  VERBATIM_ASSIGN_OR_RETURN(RunOptions options, call.BeginTraining());
  if (!manner.alone) {
    energy::MeterOptions meter;
    meter.unavailable = "the runs of --jobs share the counters";
    options.meter = energy::EnergyMeters(meter);
  }
  options.independent = manner.independent;
  options.rerun = flags.Has("rerun");
  if (task.stop_after > 0) options.stop_after = task.stop_after;
  for (const Recording& pin : subject.recordings) {
    if (pin.run.has_result() && !IsNative(subject.spec)) options.pinned_result = pin.run.result();
  }
  sweep::Point& point = *attempt.mutable_point();
  if (const auto step = KnownDivergence(*store, subject.spec);
      step && !options.independent && !options.rerun && !IsNative(subject.spec)) {
    point.set_diverged_at(*step);
    return absl::OkStatus();
  }

  Progress progress(task.Name(), task.stop_after, 0);
  std::optional<int64_t> steps_done;
  options.on_start = [&](const Trainer& trainer) {
    if (manner.alone) progress.Start(trainer);
    steps_done = trainer.steps_done();
    return absl::OkStatus();
  };
  options.on_step = [&](const Trainer& trainer, const StepTimes& times) {
    if (manner.alone) progress.Step(trainer, times);
    steps_done = trainer.steps_done();
    attempt.set_steps_computed(attempt.steps_computed() + 1);
    return absl::OkStatus();
  };
  const absl::StatusOr<RunOutcome> outcome = RunExperiment(subject.spec, *store, options);
  EraseStatus();
  if (steps_done && absl::IsOutOfRange(outcome.status())) {
    attempt.set_steps_computed(attempt.steps_computed() + 1);
    point.set_diverged_at(*steps_done + 1);
    return NoteDivergence(*store, subject.spec, *steps_done + 1);
  }
  VERBATIM_RETURN_IF_ERROR(outcome.status());
  const RunInfo& run = outcome->run;
  if (!outcome->interrupted) VERBATIM_RETURN_IF_ERROR(CheckOutcome(*outcome));
  if (run.has_result() && !options.pinned_result.empty() && run.result() != options.pinned_result) {
    return absl::DataLossError(absl::StrCat("NOT REPRODUCED: the result is ", run.result(),
                                            ", but its pin has ", options.pinned_result));
  }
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

absl::StatusOr<std::vector<SweepTask>> SweepTasks(const Arguments& flags, sweep::Results& results) {
  const std::pair<std::string, std::string> words =
      absl::StrSplit(flags.Text("part", "1/1"), absl::MaxSplits('/', 1));
  size_t part = 0;
  size_t parts = 0;
  if (!absl::SimpleAtoi(words.first, &part) || !absl::SimpleAtoi(words.second, &parts) ||
      part < 1 || part > parts) {
    return BadInput("--part takes I/N with I from 1 to N, such as 2/8, not ", flags.Text("part"));
  }
  std::vector<SweepTask> tasks;
  for (sweep::Setting& setting : *results.mutable_setting()) {
    for (sweep::Point& point : *setting.mutable_point()) {
      tasks.push_back({&setting, &point, tasks.size() % parts == part - 1});
    }
  }
  return tasks;
}

absl::Status TrainTasks(Invocation& call, const std::vector<SweepTask>& tasks, bool independent,
                        const std::function<std::string(const SweepTask&, const Attempt&)>& done) {
  std::vector<SweepTask> own = tasks;
  std::erase_if(own, [](const SweepTask& task) { return !task.in_part; });
  VERBATIM_ASSIGN_OR_RETURN(uint64_t jobs, call.arguments().Count("jobs", 1, 1, kMaxJobs));
  jobs = std::max<uint64_t>(1, std::min<uint64_t>(jobs, own.size()));
  // For the signals, and so that a bad flag or store is told once.
  VERBATIM_RETURN_IF_ERROR(call.BeginTraining().status());
  VERBATIM_RETURN_IF_ERROR(call.OpenStore().status());
  const Manner manner = {independent, jobs == 1,
                         std::max(1, numerics::Threads() / static_cast<int>(jobs))};
  numerics::SetThreads(1);

  size_t ended = 0;
  sweep::RunInProcesses({
      .count = own.size(),
      .at_once = jobs,
      .run =
          [&](size_t i) {
            Attempt attempt = Unbegun(own[i]);
            NoteFailure(Train(call.arguments(), own[i], manner, attempt), attempt);
            return attempt.SerializeAsString();
          },
      .done =
          [&](size_t i, const absl::StatusOr<std::string>& answer) {
            Attempt attempt = Unbegun(own[i]);
            NoteFailure(answer.status(), attempt);
            if (answer.ok() && !attempt.MergeFromString(*answer)) {
              NoteFailure(absl::InternalError("its process gave a garbled answer"), attempt);
            }
            const std::string words = done(own[i], attempt);
            Say(absl::StrCat("[", ++ended, "/", own.size(), "] ", own[i].Name(), ": ", words));
          },
      .stop = StopRequested,
  });
  return StopRequested() ? absl::CancelledError("interrupted; the same command resumes there")
                         : absl::OkStatus();
}

}  // namespace verbatim

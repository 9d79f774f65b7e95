#include "pipeline/tensorboard/logged_run.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/identity.h"
#include "pipeline/tensorboard/event_log.h"

namespace verbatim::tensorboard {

absl::StatusOr<RunOutcome> RunAndLog(const std::string& directory, const Experiment& spec,
                                     Store& store, RunOptions options) {
  if (directory.empty()) return RunExperiment(spec, store, options);
  VERBATIM_ASSIGN_OR_RETURN(
      EventLog log, EventLog::Open(absl::StrCat(directory, "/", FileNameFor(spec.name()), "-",
                                                ExperimentId(spec).substr(0, 12))));
  bool failed = false;
  const auto write = [&](const Curve& curve) {
    const absl::Status status = failed ? absl::OkStatus() : log.CatchUp(curve);
    if (status.ok()) return;
    failed = true;
    store.Warn(absl::StrCat(status.message(), "; the same command adds the missing events later"));
  };
  options.on_start = [&, next = options.on_start](const Trainer& trainer) {
    write(trainer.curve());
    return next ? next(trainer) : absl::OkStatus();
  };
  options.on_step = [&, next = options.on_step](const Trainer& trainer, const StepTimes& times) {
    write(trainer.curve());
    return next ? next(trainer, times) : absl::OkStatus();
  };
  VERBATIM_ASSIGN_OR_RETURN(RunOutcome outcome, RunExperiment(spec, store, options));
  write(outcome.run.curve());
  return outcome;
}

}  // namespace verbatim::tensorboard

#include "evidence/run.h"

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "evidence/trace/trace.h"
#include "pipeline/spec/native.h"

namespace verbatim {

absl::StatusOr<CheckedRun> Run(Context& context, const NamedExperiment& experiment,
                               RunOptions options) {
  const auto pin = std::ranges::find_if(experiment.recordings, [](const Recording& recording) {
    return recording.is_pin() && recording.run.has_result();
  });
  const bool pinned = pin != experiment.recordings.end();
  if (pinned) options.pinned_result = pin->run.result();
  CheckedRun checked;
  VERBATIM_ASSIGN_OR_RETURN(
      checked.outcome, context.Train(experiment.spec, experiment.spec.name(), std::move(options)));
  checked.outcome.data_from_cache &= !experiment.decoded_data;
  checked.verdict = CheckOutcome(checked.outcome);
  const RunInfo& run = checked.outcome.run;
  if (!pinned || !run.has_result()) return checked;

  const bool same = run.result() == pin->run.result();
  absl::Status difference;
  if (IsNative(run.spec())) {
    const Closeness closeness = ClosenessTo(*pin, run);
    if (!closeness.within_tolerance())
      difference = absl::DataLossError(absl::StrCat("NOT REPRODUCED: this run differs from ",
                                                    pin->where, ". ", closeness.summary));
  } else if (!same) {
    difference = absl::DataLossError(absl::StrCat(
        "NOT REPRODUCED: the result is ", run.result(), ", but ", pin->where, " has ",
        pin->run.result(), ". To find the step: verbatim verify ", ShellWords(experiment)));
  }
  if (!difference.ok()) checked.verdict = difference;
  checked.against_pin = (!difference.ok() ? "DIFFERS from "
                         : same           ? "same result as "
                                          : "within the tolerance of ") +
                        pin->where;
  return checked;
}

absl::StatusOr<AddedPin> Pin(Context& context, const NamedExperiment& experiment,
                             const PinOptions& options) {
  const Experiment& spec = experiment.spec;
  VERBATIM_ASSIGN_OR_RETURN(const double tolerance,
                            ToleranceOf(options.tolerance, IsNative(spec), DefaultTolerance(spec)));
  const Recording* recording = experiment.names_a_run() ? Fullest(experiment) : nullptr;
  RunOutcome outcome;
  if (recording != nullptr && recording->run.has_result()) {
    outcome.run = recording->run;
  } else {
    VERBATIM_ASSIGN_OR_RETURN(outcome, context.Train(spec, spec.name(), options.run));
    VERBATIM_RETURN_IF_ERROR(CheckOutcome(outcome));
  }
  Trace pin = MakeTrace(spec, outcome.run.curve(), outcome.run.total_steps(), outcome.run.result());
  pin.set_tolerance(tolerance);
  return AddPin(pin, options.directory);
}

}  // namespace verbatim

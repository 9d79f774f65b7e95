// verbatim verify.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/safetensors.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/parents.h"
#include "pipeline/cli/progress.h"
#include "pipeline/cli/subject.h"
#include "pipeline/report/text.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/native.h"
#include "pipeline/store/ledger.h"
#include "pipeline/trace/closeness.h"
#include "pipeline/trace/compare.h"
#include "pipeline/trace/replay.h"
#include "pipeline/trace/thin.h"

namespace verbatim {
namespace {

// What a retraining is set against, and how far it has agreed.
class Verification {
 public:
  // `reference` may lack a curve or a result, not both. `steps` is 0 to check all that it has.
  // A `native` one has a curve, and must agree within its tolerance.
  Verification(const Recording& reference, int64_t steps, bool native)
      : reference_(reference), native_(native) {
    if (reference.bundle && !native) checkpoints_ = reference.bundle->CheckpointSteps();
    const int64_t recorded = LastStep(expected());
    // Only a step that is on record can be checked.
    if (steps > 0 && steps < recorded)
      steps = expected().step(RecordsUpTo(expected(), steps - 1)).number();
    if (steps > 0 && steps < recorded) {
      stop_after_ = steps;
    } else if (!reference.run.has_result()) {
      stop_after_ = recorded;
    }
  }

  // 0 unless only a beginning is checked.
  int64_t stop_after() const { return stop_after_; }
  int64_t first_difference() const { return first_difference_; }
  // Each must be met on the way, so none may lie before a resume.
  bool has_checkpoints() const { return !checkpoints_.empty(); }
  bool differs() const { return differs_; }
  const Closeness& closeness() const { return closeness_; }

  // The steps before a resume are checked again, since the reference may be another.
  absl::Status Start(const Trainer& trainer) {
    const int64_t recorded = LastStep(expected());
    const int64_t total = trainer.plan().total_steps();
    const bool whole =
        reference_.run.has_result() && !ReachesStop(trainer.plan().spec(), expected());
    if (recorded > total || (recorded > 0 && recorded < total && whole)) {
      return Differs(absl::StrCat("It has ", recorded, " steps, and the spec takes ", total, "."));
    }
    const RunInfo& run = reference_.run;
    if (run.has_n_params() && run.n_params() != trainer.parameter_count()) {
      return Differs(absl::StrCat("It gives n_params as ", run.n_params(), ", and the model has ",
                                  trainer.parameter_count(), "."));
    }
    if (reference_.bundle && run.steps_per_epoch() != trainer.plan().steps_per_epoch()) {
      return Differs(absl::StrCat("It gives steps_per_epoch as ", run.steps_per_epoch(),
                                  ", and the spec takes ", trainer.plan().steps_per_epoch(), "."));
    }
    actual_ = trainer.curve();
    if (actual_.step().empty() || recorded == 0) return absl::OkStatus();
    if (native_) return Measure(/*ended=*/false);
    return Judge(WithCommonStates(ExpectedSoFar(), actual_));
  }

  absl::Status Step(const Trainer& trainer) {
    const int64_t step = trainer.steps_done();
    if (native_) {
      *actual_.add_step() = LatestStep(trainer, StepRecord());
      // Each measurement goes over the whole curve.
      return std::has_single_bit(static_cast<uint64_t>(step)) ? Measure(/*ended=*/false)
                                                              : absl::OkStatus();
    }
    const StepRecord* wanted = RecordOf(expected(), step);
    *actual_.add_step() = LatestStep(trainer, wanted != nullptr ? *wanted : StepRecord());
    if (wanted != nullptr && !AgreesAt(expected(), RecordsUpTo(expected(), step) - 1, actual_)) {
      return Judge(WithCommonStates(ExpectedSoFar(), actual_));
    }
    if (!std::ranges::binary_search(checkpoints_, step)) return absl::OkStatus();
    VERBATIM_ASSIGN_OR_RETURN(const std::string bytes, reference_.bundle->ReadCheckpoint(step));
    if (Sha256(bytes) == SafetensorsFile(trainer.State()).Digest()) return absl::OkStatus();
    first_difference_ = step;
    return Differs(
        absl::StrCat("Its checkpoint of step ", step, " is not the state after that step."));
  }

  absl::Status Finish(const RunInfo& run) {
    // It may have met its stop_at sooner than the recorded run.
    if (native_ && run.has_result()) return Measure(/*ended=*/reference_.run.has_result());
    // Whatever the runner did, each step that was asked for must have been seen here.
    if (actual_.step_size() < (stop_after_ > 0 ? stop_after_ : LastStep(expected()))) {
      return absl::InternalError("the retraining ended before the last step to check");
    }
    if (native_) return Measure(/*ended=*/false);
    if (stop_after_ > 0) return absl::OkStatus();
    if (run.result() != reference_.run.result()) {
      return Differs(
          absl::StrCat("The result is ", run.result(), ", not ", reference_.run.result(), "."));
    }
    if (!reference_.run.has_state() || run.state() == reference_.run.state())
      return absl::OkStatus();
    return Differs(
        absl::StrCat("The last state is ", run.state(), ", not ", reference_.run.state(), "."));
  }

  // Whether what has been trained, ending in `run`, shows that another record of the id is wrong.
  bool Contradicts(const RunInfo& other, const RunInfo& run) const {
    if (native_) return false;
    if (run.has_result() && other.has_result() && run.result() != other.result()) return true;
    const Curve common = WithCommonStates(UpTo(other.curve(), actual_.step_size()), actual_);
    return !common.step().empty() && !CompareCurves(common, actual_, 0).identical();
  }

 private:
  const Curve& expected() const { return reference_.run.curve(); }

  static Curve UpTo(const Curve& whole, int64_t step) {
    Curve curve;
    for (int i = 0; i < RecordsUpTo(whole, step); ++i) *curve.add_step() = whole.step(i);
    return curve;
  }

  Curve ExpectedSoFar() const { return UpTo(expected(), actual_.step_size()); }

  absl::Status Judge(const Curve& wanted) {
    const Comparison comparison = CompareCurves(wanted, actual_, reference_.tolerance);
    first_difference_ = comparison.first_difference;
    return comparison.identical() ? absl::OkStatus() : Differs(comparison.summary);
  }

  absl::Status Measure(bool ended) {
    closeness_ = MeasureCloseness(expected(), actual_, reference_.tolerance, ended);
    first_difference_ = closeness_.first_outside;
    return closeness_.within_tolerance() ? absl::OkStatus() : Differs(closeness_.summary);
  }

  absl::Status Differs(std::string_view how) {
    differs_ = true;
    return absl::DataLossError(absl::StrCat("this run differs from ", reference_.where, ". ", how));
  }

  const Recording& reference_;
  bool native_;
  std::vector<int64_t> checkpoints_;  // Of a bundle.
  Closeness closeness_;
  int64_t stop_after_ = 0;
  int64_t first_difference_ = 0;
  bool differs_ = false;
  Curve actual_;
};

absl::StatusOr<Recording> ChooseReference(const Subject& subject, const Arguments& flags) {
  const std::string cited = absl::AsciiStrToLower(flags.Text("result"));
  if (!cited.empty() && !IsSha256(cited)) return BadInput("--result takes 64 hexadecimal digits");
  for (const Recording& recording : subject.recordings) {
    if (recording.run.curve().step().empty()) continue;
    if (cited.empty() || recording.run.result() == cited) return recording;
    if (subject.kind == Subject::Kind::kRecordFile && recording.run.has_result()) {
      return absl::DataLossError(absl::StrCat(recording.where, " has the result ",
                                              recording.run.result(), ", not ", cited));
    }
  }
  const bool native = IsNative(subject.spec);
  if (cited.empty() || flags.Has("steps") || native) {
    return absl::FailedPreconditionError(absl::StrCat(
        "nothing to compare against: no pin and no stored run has the id ", subject.id,
        cited.empty() ? "" : " and that result", ". Verify a pin or a bundle",
        native ? "; a NATIVE run holds within a tolerance only, so a hash cannot check it"
               : ", or the whole run with --result HASH"));
  }
  Recording reference;
  reference.where = "the cited result";
  reference.run.set_result(cited);
  return reference;
}

absl::Status Refute(Store& store, const Recording& stored) {
  Warn(absl::StrCat("this refutes ", stored.where, ", which is no longer served or cited"));
  const RunInfo& run = stored.run;
  if (run.has_result())
    VERBATIM_RETURN_IF_ERROR(NoteRefutation(store.local(), run.id(), run.result()));
  // A run must not resume from the fault. Other code's checkpoints it never takes.
  return stored.from_this_code ? RemoveCheckpoints(store, run) : absl::OkStatus();
}

std::string NativeVerdict(const Recording& reference, const RunInfo& run,
                          const Closeness& closeness, bool partial) {
  std::string text = absl::StrCat(
      partial ? absl::StrCat("PARTIAL: the first ", run.steps_done(), " of ", run.total_steps())
              : absl::StrCat("WITHIN TOLERANCE: ", run.steps_done()),
      " steps agree with ", Printable(reference.where), ". ", closeness.summary,
      "\nWith its NATIVE numerics, it holds within a tolerance only.\nid      ", run.id(), "\n");
  if (partial) return text;
  return absl::StrCat(
      text, "result  ", run.result(),
      run.result() == reference.run.result() ? " (as recorded)\n" : " (not the recorded one)\n");
}

}  // namespace

absl::Status VerifyCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  VERBATIM_ASSIGN_OR_RETURN(const int64_t steps, flags.Steps("steps"));
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject,
                            FindSubject(call, flags.words().front(), call.Overrides()));
  const bool native = IsNative(subject.spec);
  VERBATIM_ASSIGN_OR_RETURN(Recording reference, ChooseReference(subject, flags));
  VERBATIM_ASSIGN_OR_RETURN(reference.tolerance, ToleranceOf(flags, native, reference.tolerance));
  Verification verification(reference, steps, native);
  const bool partial = verification.stop_after() > 0;
  if (reference.bundle) VERBATIM_RETURN_IF_ERROR(MakeParents(call, *reference.bundle));
  Say(absl::StrCat("Training ", subject.id.substr(0, 12), " anew, against ", reference.where, "."));

  Progress progress(subject.spec.name(), verification.stop_after(), 0);
  VERBATIM_ASSIGN_OR_RETURN(RunOptions options, call.BeginTraining());
  options.independent = true;
  options.rerun = verification.has_checkpoints();
  if (partial) options.stop_after = verification.stop_after();
  options.on_start = [&](const Trainer& trainer) {
    progress.Start(trainer);
    return verification.Start(trainer);
  };
  options.on_step = [&](const Trainer& trainer, const StepTimes& times) {
    progress.Step(trainer, times);
    return verification.Step(trainer);
  };
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  absl::StatusOr<RunOutcome> attempt = RunExperiment(subject.spec, *store, options);
  absl::Status status = attempt.status();
  const RunOutcome outcome = std::move(attempt).value_or(RunOutcome());
  if (status.ok() && !outcome.interrupted) status = verification.Finish(outcome.run);
  status.Update(CheckOutcome(outcome));
  // Aborted means that the data changed under the retraining, which then shows nothing.
  if (absl::IsAborted(status)) return status;
  for (const Recording& recording : subject.recordings) {
    if (recording.kind == Recording::Kind::kStore &&
        verification.Contradicts(recording.run, outcome.run)) {
      VERBATIM_RETURN_IF_ERROR(Refute(*store, recording));
    }
  }
  if (!status.ok() && !verification.differs()) return status;

  const RunInfo& run = outcome.run;
  if (flags.Has("json")) {
    const int64_t step = verification.first_difference();
    Print(JsonObject()
              .Add("format", 1)
              .Add("name", JsonString(subject.spec.name()))
              .Add("id", JsonString(subject.id))
              .Add("result", JsonStringOrNull(run.result()))
              .Add("verdict", JsonString(!status.ok() ? "differs"
                                         : partial    ? "partial"
                                         : native     ? "within_tolerance"
                                                      : "verified"))
              .Add("reference", JsonString(reference.where))
              .Add("steps_checked", step > 0 ? step : run.steps_done())
              .Add("steps_computed", run.has_id() ? absl::StrCat(outcome.steps_computed) : "null")
              .Add("first_difference", step > 0 ? absl::StrCat(step) : "null")
              .Add("tolerance", native ? JsonNumber(reference.tolerance) : "null")
              .Add("deviation", native ? JsonNumber(verification.closeness().deviation) : "null")
              .OneLine() +
          "\n");
  } else if (!status.ok()) {
    Print(absl::StrCat("NOT REPRODUCED: ", subject.id, "\n"));
  } else if (native) {
    Print(NativeVerdict(reference, run, verification.closeness(), partial));
  } else if (partial) {
    Print(absl::StrCat("PARTIAL: the first ", run.steps_done(), " of ", run.total_steps(),
                       " steps agree bit for bit with ", Printable(reference.where),
                       ". The result is not checked.\nid      ", subject.id, "\n"));
  } else {
    Print(absl::StrCat("VERIFIED: ", run.steps_done(), " steps of training agree bit for bit with ",
                       Printable(reference.where), ".\nid      ", subject.id, "\nresult  ",
                       run.result(), "\n"));
  }
  return status;
}

}  // namespace verbatim

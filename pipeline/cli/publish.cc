// verbatim pin, cite and export.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/status.h"
#include "pipeline/bundle/bundle.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/outputs.h"
#include "pipeline/cli/parents.h"
#include "pipeline/cli/pins.h"
#include "pipeline/cli/progress.h"
#include "pipeline/cli/subject.h"
#include "pipeline/cli/sweep_subject.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/report/citation.h"
#include "pipeline/report/text.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/native.h"
#include "pipeline/sweep/point.h"
#include "pipeline/sweep/results.h"
#include "pipeline/trace/trace.h"

namespace verbatim {
namespace {

absl::StatusOr<std::string> PinDirectory(const Arguments& flags) {
  if (flags.Has("pins")) return flags.Text("pins");
  const std::string workspace = Environment("BUILD_WORKSPACE_DIRECTORY");
  const std::string experiments = workspace.empty() ? "experiments" : workspace + "/experiments";
  std::error_code error;
  if (std::filesystem::is_directory(experiments, error)) return experiments + "/pins";
  return BadInput("there is no experiments/ here; say where the pin goes with --pins DIR");
}

// An id or a file stands for a recorded run. A name or a spec stands for what this code computes.
absl::StatusOr<RunInfo> RunToPin(Invocation& call, const Subject& subject) {
  if (subject.kind == Subject::Kind::kId || subject.kind == Subject::Kind::kRecordFile) {
    const Recording* recording = Fullest(subject);
    if (recording != nullptr && recording->run.has_result()) return recording->run;
  }
  Progress progress(subject.spec.name(), 0, 0);
  VERBATIM_ASSIGN_OR_RETURN(RunOptions options, call.BeginTraining());
  progress.Watch(options);
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(RunOutcome outcome, RunExperiment(subject.spec, *store, options));
  VERBATIM_RETURN_IF_ERROR(CheckOutcome(outcome));
  return std::move(outcome.run);
}

absl::Status CheckOneResult(const Subject& subject) {
  if (IsNative(subject.spec)) return absl::OkStatus();
  const Recording* first = nullptr;
  for (const Recording& recording : subject.recordings) {
    if (!recording.run.has_result()) continue;
    if (recording.refuted) {
      return absl::DataLossError(absl::StrCat("NOT REPRODUCED: ", recording.where,
                                              " has the result ", recording.run.result(),
                                              ", which verify has refuted"));
    }
    if (first == nullptr) first = &recording;
    if (recording.run.result() == first->run.result()) continue;
    return absl::DataLossError(absl::StrCat("NOT REPRODUCED: ", first->where, " has the result ",
                                            first->run.result(), ", but ", recording.where, " has ",
                                            recording.run.result()));
  }
  return absl::OkStatus();
}

std::string BundleName(const Subject& subject) {
  return absl::StrCat(FileNameFor(subject.spec.name()), "-", subject.id.substr(0, 12), ".tar");
}

void SayItIsNative(std::string_view what, double tolerance) {
  Say(absl::StrCat("With its NATIVE numerics, the ", what,
                   " holds within a tolerance only: ", tolerance, "."));
}

// Runs of a NATIVE id differ, so the citation is of the one whose curve a reader will get: that of
// the named file or the built-in pin, or else the one that `export` takes.
absl::Status KeepTheRunToPublish(Subject& subject) {
  Recording kept;
  if (!subject.recordings.empty() &&
      (subject.kind == Subject::Kind::kRecordFile ||
       subject.recordings.front().kind == Recording::Kind::kBuiltInPin)) {
    kept = subject.recordings.front();
  } else {
    VERBATIM_ASSIGN_OR_RETURN(const Recording* const stored, WithWeights(subject));
    kept = *stored;
    subject.kind = Subject::Kind::kId;
  }
  subject.recordings = {std::move(kept)};
  return absl::OkStatus();
}

// A recorded run may be of a reader that has been corrected since. Without the files nobody can
// tell.
absl::Status CheckRecordsStand(Invocation& call, const Subject& subject) {
  if (subject.kind != Subject::Kind::kId && subject.kind != Subject::Kind::kRecordFile)
    return absl::OkStatus();
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  FetchOptions fetch = call.fetch();
  fetch.offline = true;
  Experiment today = subject.spec;
  today.mutable_data()->clear_records_sha256();
  if (!ResolveSpec(today, *store, fetch).ok()) return absl::OkStatus();
  return ResolveSpec(subject.spec, *store, fetch).status();
}

bool IsCommitted(const Citation& citation) { return !citation.commit.empty() && !citation.dirty; }

// This program's commit vouches for the pins built into it, and for a run of the same code.
Citation CitationOf(const Subject& subject, const Recording& recording) {
  Citation citation;
  citation.spec = subject.spec;
  citation.id = subject.id;
  citation.native = IsNative(subject.spec);
  citation.result = recording.run.result();
  citation.commit = recording.run.provenance().commit();
  citation.dirty = recording.run.provenance().dirty();
  const bool clean_build = !BuiltIn().commit.empty() && !BuiltIn().dirty;
  if (recording.kind == Recording::Kind::kBuiltInPin ||
      (recording.from_this_code && !IsCommitted(citation) && clean_build)) {
    citation.commit = BuiltIn().commit;
    citation.dirty = BuiltIn().dirty;
  }
  return citation;
}

absl::Status CheckCommitted(const Arguments& flags, const Citation& citation) {
  if (IsCommitted(citation) || flags.Has("force")) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this result is from ", citation.commit.empty() ? "an unknown commit" : "uncommitted code",
      ", which a reader cannot get; commit, build and run it again, or cite it with --force"));
}

// The file that --out names, or `name` in the directory that it names.
absl::StatusOr<std::string> OutputPath(const Arguments& flags, const std::string& name) {
  std::string path = flags.Text("out", name);
  std::error_code error;
  if (path.ends_with('/') || std::filesystem::is_directory(path, error)) {
    VERBATIM_RETURN_IF_ERROR(MakeDirectories(path));
    absl::StrAppend(&path, path.ends_with('/') ? "" : "/", name);
  }
  return path;
}

absl::StatusOr<Subject> FindOnlySubject(Invocation& call) {
  const Arguments& flags = call.arguments();
  if (flags.words().size() > 1 || flags.Has("metric") || flags.Has("last") ||
      flags.Has("against")) {
    return BadInput(
        "usage: one experiment or one sweep; several experiments, --metric, --last and --against "
        "need --seeds");
  }
  return FindSubject(call, flags.words().front(), call.Overrides());
}

// With every run ended.
absl::StatusOr<SweepSubject> FindSweep(Invocation& call) {
  VERBATIM_ASSIGN_OR_RETURN(SweepSubject subject, LoadSweep(call));
  if (!subject.results_file.empty()) {
    VERBATIM_RETURN_IF_ERROR(AnchorPaths(subject));
    return subject;
  }
  VERBATIM_RETURN_IF_ERROR(CollectSweep(call, Evidence::kAnyStoredRun, subject.results, nullptr));
  for (const sweep::Setting& setting : subject.results.setting()) {
    for (const sweep::Point& point : setting.point()) {
      if (point.has_result()) continue;
      const std::string what =
          absl::StrCat(setting.name(), ", seed ", point.seed(), ": ", StatusText(point));
      if (point.has_error()) return absl::DataLossError(what);
      if (!point.has_diverged_at()) {
        return absl::FailedPreconditionError(what +
                                             "; first: verbatim sweep, with the same arguments");
      }
      Warn(what);
    }
  }
  return subject;
}

// Returns the file's path.
absl::StatusOr<std::string> WriteSweep(const Arguments& flags, const sweep::Results& results) {
  VERBATIM_ASSIGN_OR_RETURN(
      std::string path,
      OutputPath(flags, absl::StrCat(FileNameFor(results.name()), "-", results.id().substr(0, 12),
                                     ".results.textproto")));
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, PrintResults(WithPathsFrom(path, results)));
  VERBATIM_RETURN_IF_ERROR(WriteOutput(path, Output::kSweepResults, text));
  return path;
}

absl::Status CiteSweep(Invocation& call, const std::string& format) {
  VERBATIM_ASSIGN_OR_RETURN(const SweepSubject subject, FindSweep(call));
  const sweep::Results& results = subject.results;
  Citation citation = {true, {}, results.id(), results.result(), results.commit(), results.dirty(),
                       ""};
  for (const sweep::Setting& setting : results.setting()) {
    if (DataIsPublic(citation.spec)) citation.spec = setting.spec();
  }
  citation.spec.set_name(results.name());
  citation.native = HasNativeRuns(results);
  VERBATIM_RETURN_IF_ERROR(CheckCommitted(call.arguments(), citation));
  std::string path = subject.results_file;
  if (path.empty() || call.arguments().Has("out")) {
    VERBATIM_ASSIGN_OR_RETURN(path, WriteSweep(call.arguments(), results));
  }
  Say(absl::StrCat("Publish ", path, " with the citation."));
  Subject file;
  file.argument = path.substr(path.rfind('/') + 1);
  citation.command =
      absl::StrCat("verbatim verify ", ShellWords(file), " --result ", results.result());
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, CitationText(citation, format));
  Print(text);
  return absl::OkStatus();
}

absl::Status ExportSweep(Invocation& call) {
  if (call.arguments().Has("checkpoints")) return BadInput("--checkpoints is for a single run");
  VERBATIM_ASSIGN_OR_RETURN(const SweepSubject subject, FindSweep(call));
  VERBATIM_ASSIGN_OR_RETURN(const std::string path, WriteSweep(call.arguments(), subject.results));
  Print(Printable(path) + "\n");
  return absl::OkStatus();
}

}  // namespace

absl::Status PinCommand(Invocation& call) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string directory, PinDirectory(call.arguments()));
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(directory));
  for (const std::string& word : call.arguments().words()) {
    VERBATIM_ASSIGN_OR_RETURN(const Subject subject, FindSubject(call, word, call.Overrides()));
    const bool native = IsNative(subject.spec);
    VERBATIM_ASSIGN_OR_RETURN(const double tolerance, ToleranceOf(call.arguments(), native,
                                                                  DefaultTolerance(subject.spec)));
    VERBATIM_ASSIGN_OR_RETURN(const RunInfo run, RunToPin(call, subject));
    Trace pin = MakeTrace(subject.spec, run.curve(), run.total_steps(), run.result());
    pin.set_tolerance(tolerance);
    VERBATIM_ASSIGN_OR_RETURN(const AddedPin added, AddPin(pin, directory));
    Say(absl::StrCat(added.was_present ? "Already pinned: " : "Pinned: ", "id ", subject.id,
                     ", result ", added.result));
    if (native) SayItIsNative("pin", added.tolerance);
    Print(Printable(added.path) + "\n");
  }
  return absl::OkStatus();
}

absl::Status CiteCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  const std::string format = flags.Text("format", flags.Has("json") ? "json" : "bibtex");
  VERBATIM_RETURN_IF_ERROR(CitationText({}, format).status());
  if (NamesSweep(flags)) return CiteSweep(call, format);
  if (flags.Has("out")) return BadInput("--out is for a sweep's results; the citation is printed");
  VERBATIM_ASSIGN_OR_RETURN(Subject subject, FindOnlySubject(call));
  VERBATIM_RETURN_IF_ERROR(IsNative(subject.spec) ? KeepTheRunToPublish(subject)
                                                  : CheckOneResult(subject));
  VERBATIM_RETURN_IF_ERROR(CheckRecordsStand(call, subject));
  std::optional<Citation> citation;
  for (const Recording& recording : subject.recordings) {
    if (!recording.run.has_result()) continue;
    const Citation candidate = CitationOf(subject, recording);
    if (!citation || (IsCommitted(candidate) && !IsCommitted(*citation))) citation = candidate;
  }
  if (!citation) return WithWeights(subject).status();
  VERBATIM_RETURN_IF_ERROR(CheckCommitted(flags, *citation));

  const bool built_in = !subject.spec.has_start_from() &&
                        std::ranges::any_of(subject.recordings, [](const Recording& recording) {
                          return recording.kind == Recording::Kind::kBuiltInPin;
                        });
  // A reader has neither this machine's paths nor its store.
  Subject cited = subject;
  cited.argument = subject.argument.substr(subject.argument.rfind('/') + 1);
  // Only a bundle says how to make the weights that a run starts from.
  if (subject.spec.has_start_from()
          ? subject.kind != Subject::Kind::kRecordFile || !subject.recordings.front().bundle
          : !built_in && subject.kind == Subject::Kind::kId) {
    cited.argument = BundleName(subject);
    cited.overrides.clear();
    Say(absl::StrCat("Publish ", cited.argument, " with the citation: verbatim export ",
                     subject.id));
  } else if (!built_in && subject.kind != Subject::Kind::kName) {
    Say(absl::StrCat("Publish ", subject.argument, " with the citation."));
  }
  citation->command = absl::StrCat("verbatim verify ", built_in ? subject.id : ShellWords(cited),
                                   " --result ", citation->result);
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, CitationText(*citation, format));
  Print(text);
  return absl::OkStatus();
}

absl::Status ExportCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  if (NamesSweep(flags)) return ExportSweep(call);
  VERBATIM_ASSIGN_OR_RETURN(const Subject subject, FindOnlySubject(call));
  VERBATIM_ASSIGN_OR_RETURN(const Recording* const recording, WithWeights(subject));
  // A bundle is how the evidence of a disagreement travels.
  if (const absl::Status status = CheckOneResult(subject); !status.ok()) Warn(status.message());

  VERBATIM_ASSIGN_OR_RETURN(const std::string path, OutputPath(flags, BundleName(subject)));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(path, Output::kBundle));
  VERBATIM_ASSIGN_OR_RETURN(RunFiles files, ReadOutputs(call, *recording));
  BundleContent content;
  content.run = recording->run;
  VERBATIM_ASSIGN_OR_RETURN(content.parents, ParentsOf(call, *recording));
  content.metrics_csv = std::move(files.metrics_csv);
  content.weights = std::move(files.weights);
  if (flags.Has("checkpoints")) {
    VERBATIM_ASSIGN_OR_RETURN(content.checkpoint_steps, ListCheckpoints(call, *recording));
    if (content.checkpoint_steps.empty()) Warn(recording->where + " has no checkpoints left");
  }
  content.read_checkpoint = [&](int64_t step) { return ReadState(call, *recording, step); };
  VERBATIM_RETURN_IF_ERROR(WriteBundle(path, content));
  if (IsNative(subject.spec)) SayItIsNative("bundle", recording->tolerance);
  Print(Printable(path) + "\n");
  return absl::OkStatus();
}

}  // namespace verbatim

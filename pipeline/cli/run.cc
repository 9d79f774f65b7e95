// verbatim run.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/io/url.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/outputs.h"
#include "pipeline/cli/progress.h"
#include "pipeline/cli/subject.h"
#include "pipeline/measure/timeline.h"
#include "pipeline/report/run_report.h"
#include "pipeline/report/text.h"
#include "pipeline/result/manifest.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/native.h"
#include "pipeline/spec/published.h"
#include "pipeline/spec/spec.h"
#include "pipeline/tensorboard/logged_run.h"
#include "pipeline/train/shares.h"

namespace verbatim {
namespace {

constexpr std::string_view kSpecFile = "spec.textproto";
constexpr std::string_view kResultsFile = "results.json";

std::string PathIn(const std::string& directory, std::string_view name) {
  return absl::StrCat(directory, "/", name);
}

// Before training, so that no long run ends in an error that could have been seen at its start.
absl::Status PrepareOutputs(const Subject& subject, const std::string& directory) {
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(directory));
  const std::string spec = PathIn(directory, kSpecFile);
  std::error_code error;
  const bool runs_it = subject.kind != Subject::Kind::kName &&
                       std::filesystem::equivalent(subject.argument, spec, error);
  if (runs_it &&
      ReadFile(spec, kMaxSpecBytes).value_or("") != PrintSpec(WithoutSecrets(subject.spec))) {
    return BadInput("--out would write over ", subject.argument, "; choose another directory");
  }
  // The spec that is being run has passed a stricter check.
  if (!runs_it) VERBATIM_RETURN_IF_ERROR(CheckOutput(spec, Output::kSpec));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kWeightsFile), Output::kWeights));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kMetricsFile), Output::kMetrics));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kResultsFile), Output::kResults));
  return CheckOutput(PathIn(directory, kManifestFile), Output::kManifest);
}

// The manifest goes first and comes last, so one that is there vouches for the files beside it.
// The metrics come next, since they mark the weights and the spec as a run's.
absl::Status WriteOutputs(const RunOutcome& outcome, const std::string& directory) {
  const RunFiles& files = outcome.files;
  const auto write = [&](std::string_view name, Output kind, std::string_view bytes) {
    return WriteOutput(PathIn(directory, name), kind, bytes);
  };
  if (!outcome.run.has_result() && StatFile(PathIn(directory, kManifestFile)).ok()) {
    return absl::FailedPreconditionError(directory +
                                         " holds a finished run, which an unfinished one does not "
                                         "replace; its checkpoint is in the store");
  }
  // The user may have edited the files while the run trained.
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kSpecFile), Output::kSpec));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kWeightsFile), Output::kWeights));
  VERBATIM_RETURN_IF_ERROR(RemoveFile(PathIn(directory, kManifestFile)));
  VERBATIM_RETURN_IF_ERROR(write(kMetricsFile, Output::kMetrics, files.metrics_csv));
  VERBATIM_RETURN_IF_ERROR(CheckOutput(PathIn(directory, kResultsFile), Output::kResults));
  VERBATIM_RETURN_IF_ERROR(RemoveFile(PathIn(directory, kResultsFile)));
  VERBATIM_RETURN_IF_ERROR(write(kWeightsFile, Output::kWeights, files.weights));
  VERBATIM_RETURN_IF_ERROR(
      write(kSpecFile, Output::kSpec, PrintSpec(WithoutSecrets(outcome.run.spec()))));
  VERBATIM_RETURN_IF_ERROR(
      write(kResultsFile, Output::kResults, ResultsJson(outcome.run).KeyPerLine()));
  if (!outcome.run.has_result()) return absl::OkStatus();
  return write(kManifestFile, Output::kManifest,
               ManifestText(Sha256(files.metrics_csv), Sha256(files.weights)));
}

std::string CacheText(const RunOutcome& outcome) {
  if (outcome.origin == RunOrigin::kRemoteCache) return "all from the remote cache";
  if (outcome.steps_computed == 0) return "all from the store; no step computed";
  return absl::StrCat(outcome.steps_computed, outcome.steps_computed == 1 ? " step" : " steps",
                      " computed",
                      outcome.resumed_from == 0
                          ? ""
                          : absl::StrCat(" after the checkpoint of step ", outcome.resumed_from),
                      outcome.data_from_cache ? "; data from the store" : "; data prepared anew");
}

// What rounding has made of --shares.
std::string ShardsText(const RunInfo& run, const std::vector<int>& weights) {
  const int ranks = static_cast<int>(weights.size());
  const Shares shares(ranks, weights);
  std::string text;
  for (int rank = 0; rank < ranks; ++rank) {
    absl::StrAppend(&text, rank == 0 ? "" : ", ",
                    shares.CountOf(rank, run.spec().training().shards()), " on rank ", rank);
  }
  return text;
}

std::string_view OriginJson(const RunOutcome& outcome) {
  if (outcome.origin == RunOrigin::kRemoteCache) return R"("remote")";
  return outcome.steps_computed == 0 ? R"("store")" : R"("computed")";
}

const Recording* PinOf(const Subject& subject) {
  for (const Recording& recording : subject.recordings) {
    if (recording.is_pin() && recording.run.has_result()) return &recording;
  }
  return nullptr;
}

bool Agrees(const RunInfo& run, const Recording& pin) {
  return IsNative(run.spec()) ? ClosenessTo(pin, run).within_tolerance()
                              : run.result() == pin.run.result();
}

std::string PinText(const RunInfo& run, const Recording& pin) {
  if (!Agrees(run, pin)) return "DIFFERS from " + pin.where;
  return (run.result() == pin.run.result() ? "same result as " : "within the tolerance of ") +
         pin.where;
}

// One experiment of the command, and what became of it.
struct Job {
  Subject subject;
  std::string out;      // A directory, or empty.
  std::string written;  // The same, once the outputs are in it.
  RunOutcome outcome;
  absl::Status status;
};

absl::Status Execute(Invocation& call, RunOptions options, int64_t log_every, Job& job) {
  Subject& subject = job.subject;
  VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
  if (!job.out.empty()) VERBATIM_RETURN_IF_ERROR(PrepareOutputs(subject, job.out));
  const Recording* pin = PinOf(subject);
  if (pin != nullptr) options.pinned_result = pin->run.result();
  Progress progress(subject.spec.name(), options.stop_after.value_or(0), log_every);
  progress.Watch(options);
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(
      job.outcome,
      tensorboard::RunAndLog(call.arguments().Text("tensorboard"), subject.spec, *store, options));
  job.outcome.data_from_cache &= !subject.decoded_data;

  const RunInfo& run = job.outcome.run;
  if (const auto epoch = FinalEpoch(run); run.has_result() && epoch && Overfits(*epoch)) {
    WarnOfOverfit(subject.spec.name(), *epoch);
  }
  if (!job.out.empty()) {
    VERBATIM_RETURN_IF_ERROR(WriteOutputs(job.outcome, job.out));
    job.written = job.out;
  }
  if (pin == nullptr || !run.has_result() || Agrees(run, *pin)) return CheckOutcome(job.outcome);
  if (IsNative(run.spec())) {
    return absl::DataLossError(absl::StrCat("NOT REPRODUCED: this run differs from ", pin->where,
                                            ". ", ClosenessTo(*pin, run).summary));
  }
  return absl::DataLossError(
      absl::StrCat("NOT REPRODUCED: the result is ", run.result(), ", but ", pin->where, " has ",
                   pin->run.result(), ". To find the step: verbatim verify ", ShellWords(subject)));
}

void Report(const Job& job, const std::string& store, const std::vector<int>& shares, bool json,
            bool profile) {
  const RunOutcome& outcome = job.outcome;
  const RunInfo& run = outcome.run;
  if (json) {
    Print(RunJson(run)
              .Add("steps_computed", outcome.steps_computed)
              .Add("resumed_from", outcome.resumed_from)
              .Add("origin", run.has_id() ? OriginJson(outcome) : "null")
              .Add("data_from_cache", outcome.data_from_cache ? "true" : "false")
              .Add("checkpoint_s", JsonNumber(outcome.checkpoint_seconds))
              .Add("phases", profile ? PhasesJson(run) : "null")
              .Add("store", JsonString(store))
              .Add("out", JsonStringOrNull(job.written))
              .Add("error", JsonStringOrNull(WithPublicUrls(job.status.message())))
              .OneLine() +
          "\n");
    return;
  }
  if (!run.has_id()) return;
  Rows rows = RunRows(run);
  if (const Recording* pin = PinOf(job.subject); pin != nullptr && run.has_result()) {
    rows.push_back({"pin", PinText(run, *pin)});
  }
  if (!shares.empty() && outcome.steps_computed > 0)
    rows.push_back({"shards", ShardsText(run, shares)});
  rows.push_back({"cache", CacheText(outcome)});
  rows.push_back({"outputs", job.written.empty()
                                 ? "in the store " + store + "; --out DIR copies them"
                                 : "in " + job.written + " and in the store " + store});
  Print(TableText(rows, "ll"));
  if (profile) Print("\n" + PhaseTable(run));
}

// Every mistake in a name or spec is told before any training starts.
std::vector<Job> LoadJobs(Invocation& call) {
  const std::vector<std::string>& words = call.arguments().words();
  std::vector<Job> jobs(words.size());
  std::set<std::string> folders;
  for (size_t i = 0; i < jobs.size(); ++i) {
    Job& job = jobs[i];
    absl::StatusOr<Subject> subject = LoadSubject(call, words[i], call.Overrides());
    job.status = subject.status();
    job.outcome.run.mutable_spec()->set_name(subject.ok() ? subject->spec.name()
                                                          : WithPublicUrls(words[i]));
    if (!subject.ok()) {
      if (jobs.size() > 1) SayError(job.status);
      continue;
    }
    job.subject = *std::move(subject);
    job.out = call.arguments().Text("out");
    if (job.out.empty() || jobs.size() == 1) continue;
    std::string folder = FileNameFor(job.subject.spec.name());
    if (!folders.insert(folder).second) absl::StrAppend(&folder, ".", i + 1);
    job.out = PathIn(job.out, folder);
  }
  return jobs;
}

}  // namespace

absl::Status RunCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  VERBATIM_ASSIGN_OR_RETURN(const int64_t stop_after, flags.Steps("stop_after"));
  VERBATIM_ASSIGN_OR_RETURN(const int64_t log_every, flags.Steps("log_every"));
  std::vector<Job> jobs = LoadJobs(call);
  VERBATIM_ASSIGN_OR_RETURN(RunOptions options, call.BeginTraining());
  if (stop_after > 0) options.stop_after = stop_after;
  options.rerun = flags.Has("rerun");
  const std::string timeline_path = flags.Text("timeline");
  options.profile = flags.Has("profile") || !timeline_path.empty();
  Timeline timeline;
  if (!timeline_path.empty())
    VERBATIM_RETURN_IF_ERROR(CheckOutput(timeline_path, Output::kTimeline));
  VERBATIM_ASSIGN_OR_RETURN(const Store* const store, call.OpenStore());

  const bool several = jobs.size() > 1;
  const bool json = flags.Has("json");
  std::vector<RunInfo> runs;
  int failures = 0;
  absl::StatusCode code = absl::StatusCode::kInvalidArgument;
  for (Job& job : jobs) {
    if (job.status.ok()) {
      job.status = StopRequested() ? absl::CancelledError("interrupted before its start")
                                   : Execute(call, options, log_every, job);
      if (several && !job.status.ok()) SayError(WithContext(job.status, job.subject.argument));
    }
    Report(job, store->directory(), options.shares, json, flags.Has("profile"));
    if (options.profile && job.status.ok() && job.outcome.steps_computed == 0) {
      Warn("no step was computed, so nothing was measured now; --rerun trains again");
    }
    if (!timeline_path.empty()) {
      timeline.Add(job.outcome.run.spec().name(), job.outcome.profiles);
      job.status.Update(WriteOutput(timeline_path, Output::kTimeline, timeline.Json()));
    }
    if (several && !json && job.outcome.run.has_id()) Print("\n");
    runs.push_back(std::move(job.outcome.run));
    job.outcome = {};
    if (job.status.ok()) continue;
    ++failures;
    if (!absl::IsInvalidArgument(job.status)) code = job.status.code();
  }
  if (!several) return jobs.front().status;
  if (!json) Print(SummaryTable(runs));
  if (failures == 0) return absl::OkStatus();
  return {code, absl::StrCat(failures, " of ", jobs.size(), " experiments failed")};
}

}  // namespace verbatim

#include "pipeline/cli/subject.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/io/url.h"
#include "base/status.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/pins.h"
#include "pipeline/fetch/own_files.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/report/text.h"
#include "pipeline/run/own_sources.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/spec.h"
#include "pipeline/store/ledger.h"
#include "pipeline/sweep/design.h"
#include "pipeline/trace/trace.h"

namespace verbatim {
namespace {

constexpr size_t kMinIdDigits = 4;

absl::StatusOr<Recording> ReadTrace(std::string_view text, const std::string& path,
                                    Recording::Kind kind) {
  VERBATIM_ASSIGN_OR_RETURN(Trace trace, ParseTrace(text, path));
  Recording recording;
  recording.kind = kind;
  recording.where = (trace.has_result() ? "the pin " : "the trace ") + path;
  recording.tolerance = trace.tolerance();
  RunInfo& run = recording.run;
  run.set_id(trace.id());
  run.set_steps_done(trace.steps());
  run.set_steps_per_epoch(trace.spec().training().steps_per_epoch());
  if (trace.has_result()) {
    run.set_result(trace.result());
    run.set_total_steps(PlannedSteps(trace));
    const Training& training = trace.spec().training();
    if (training.has_epochs()) run.set_steps_per_epoch(run.total_steps() / training.epochs());
  }
  const StepRecord& last = *trace.curve().step().rbegin();
  if (last.has_state()) run.set_state(last.state());
  run.mutable_spec()->Swap(trace.mutable_spec());
  run.mutable_curve()->Swap(trace.mutable_curve());
  return recording;
}

absl::Status LoadFile(Subject& subject) {
  const std::string& path = subject.argument;
  Recording recording;
  if (LooksLikeBundle(path)) {
    VERBATIM_ASSIGN_OR_RETURN(Bundle bundle, Bundle::Open(path));
    recording.kind = Recording::Kind::kBundle;
    recording.where = "the bundle " + path;
    recording.run = bundle.run();
    recording.tolerance = DefaultTolerance(bundle.run().spec());
    recording.bundle = std::move(bundle);
  } else {
    const absl::StatusOr<std::string> text = ReadFile(path, kMaxTraceBytes);
    if (!text.ok()) return BadInput(text.status().message());
    if (text->starts_with("\x1f\x8b") || text->starts_with("\x28\xb5\x2f\xfd") ||
        text->starts_with("PK\x03\x04")) {
      return BadInput(path, " is compressed; unpack it first");
    }
    if (const sweep::FileKind kind = sweep::KindOfText(*text); kind != sweep::FileKind::kOther) {
      return BadInput(path,
                      kind == sweep::FileKind::kSweep ? " is a sweep" : " holds a sweep's results",
                      ", but one experiment is needed here; `verbatim sweep` and `verbatim report` "
                      "take that file, and list the id of each run");
    }
    if (!LooksLikeTrace(*text)) {
      subject.kind = Subject::Kind::kSpecFile;
      VERBATIM_ASSIGN_OR_RETURN(subject.spec, ParseSpec(*text, path, subject.overrides));
      return AnchorOwnFiles(path, *subject.spec.mutable_data());
    }
    VERBATIM_ASSIGN_OR_RETURN(recording, ReadTrace(*text, path, Recording::Kind::kTraceFile));
  }
  subject.kind = Subject::Kind::kRecordFile;
  subject.spec = recording.run.spec();
  subject.recordings.push_back(std::move(recording));
  return absl::OkStatus();
}

absl::StatusOr<Experiment> ParseBuiltIn(const std::string& name,
                                        const std::vector<std::string>& overrides) {
  return ParseSpec(BuiltIn().experiments.at(name), name + ".textproto", overrides);
}

absl::StatusOr<Experiment> SpecOfId(Invocation& call, const std::string& prefix) {
  std::map<std::string, Experiment> specs;
  for (const auto& [name, text] : BuiltIn().experiments) {
    VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, ParseBuiltIn(name, {}));
    VERBATIM_ASSIGN_OR_RETURN(const std::string id, IdWithoutFiles(call, spec));
    if (id.starts_with(prefix)) specs.emplace(id, spec);
  }
  VERBATIM_ASSIGN_OR_RETURN(const auto pins, ListPins(call.arguments().Text("pins")));
  for (const PinFile& pin : pins) {
    if (!pin.id.starts_with(prefix)) continue;
    VERBATIM_ASSIGN_OR_RETURN(const Trace trace, ParseTrace(pin.text, pin.path));
    specs.emplace(trace.id(), trace.spec());
  }
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<RunInfo> runs, FindRuns(*store, prefix));
  for (const RunInfo& run : runs) specs.emplace(run.id(), run.spec());

  if (specs.empty()) {
    return BadInput("no id starts with ", prefix,
                    " among the built-in experiments, the pins or in ", store->directory(),
                    "; ask its author for the spec, the pin or a bundle");
  }
  if (specs.size() > 1) {
    std::string ids;
    for (const auto& [id, spec] : specs) absl::StrAppend(&ids, "\n  ", id, "  ", spec.name());
    return BadInput("several ids start with ", prefix, "; give more digits:", ids);
  }
  const Experiment& spec = specs.begin()->second;
  VERBATIM_RETURN_IF_ERROR(WithContext(CheckSpec(spec), "this program cannot run " + prefix));
  return spec;
}

absl::Status UnknownName(const std::string& argument) {
  std::string names;
  for (const auto& [name, text] : BuiltIn().experiments) absl::StrAppend(&names, "\n  ", name);
  return BadInput("\"", argument, "\" is no experiment, file or id. The experiments are:", names);
}

bool SetsData(const std::vector<std::string>& overrides) {
  return std::ranges::any_of(overrides, [](std::string_view assignment) {
    return absl::StripLeadingAsciiWhitespace(assignment).starts_with("data");
  });
}

// For a spec whose data is not at hand. What is on record under its id must not be passed off as
// its own unless some of that read the same files in the same way, or else the data can be fetched.
absl::Status ConfirmByRecord(Invocation& call, Subject& subject) {
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(std::vector<RunInfo> runs, FindRuns(*store, subject.id));
  for (const Recording& recording : subject.recordings) runs.push_back(recording.run);
  const auto vouches = [&](const RunInfo& run) {
    return ReadAlike(run.spec().data(), subject.spec.data());
  };
  if (runs.empty() || std::ranges::any_of(runs, vouches)) return absl::OkStatus();
  return ResolveSpec(subject.spec, *store, call.fetch(), &subject.decoded_data).status();
}

}  // namespace

Closeness ClosenessTo(const Recording& recording, const RunInfo& run) {
  return MeasureCloseness(recording.run.curve(), run.curve(), recording.tolerance,
                          recording.run.has_result() && run.has_result());
}

absl::StatusOr<Subject> LoadSubject(Invocation& call, const std::string& argument,
                                    const std::vector<std::string>& overrides) {
  Subject subject;
  subject.argument = argument;
  subject.overrides = overrides;
  if (BuiltIn().experiments.contains(argument)) {
    VERBATIM_ASSIGN_OR_RETURN(subject.spec, ParseBuiltIn(argument, overrides));
    return subject;
  }
  struct stat file = {};
  const bool exists = stat(argument.c_str(), &file) == 0;
  if (exists && !S_ISDIR(file.st_mode)) {
    VERBATIM_RETURN_IF_ERROR(LoadFile(subject));
  } else if (LooksLikeId(argument)) {
    subject.kind = Subject::Kind::kId;
    VERBATIM_ASSIGN_OR_RETURN(subject.spec, SpecOfId(call, absl::AsciiStrToLower(argument)));
  } else if (exists) {
    return BadInput(argument, " is a directory; name a spec, a pin or a bundle");
  } else {
    return UnknownName(argument);
  }
  if (subject.kind != Subject::Kind::kSpecFile) {
    VERBATIM_ASSIGN_OR_RETURN(subject.spec,
                              ParseSpec(PrintSpec(subject.spec), argument, overrides));
  }
  return subject;
}

bool LooksLikeId(std::string_view argument) {
  return argument.size() >= kMinIdDigits && argument.size() <= 64 &&
         std::ranges::all_of(argument, absl::ascii_isxdigit);
}

absl::StatusOr<std::string> IdWithoutFiles(Invocation& call, Experiment spec) {
  VERBATIM_RETURN_IF_ERROR(NameOwnSources(spec));
  if (spec.data().has_records_sha256()) return ExperimentId(spec);
  if (!spec.data().source().empty()) return "";
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const Experiment resolved, ResolveSpec(spec, *store, call.fetch()));
  return ExperimentId(resolved);
}

absl::Status Identify(Invocation& call, Subject& subject) {
  const bool states_records = IsResolved(subject.spec);
  // A digest in a spec file, or after --set, may be left over from before an edit.
  const bool may_be_stale = subject.kind == Subject::Kind::kSpecFile || SetsData(subject.overrides);
  bool confirmed = true;
  if (!states_records || may_be_stale) {
    VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
    FetchOptions fetch = call.fetch();
    fetch.offline = fetch.offline || states_records;
    absl::StatusOr<Experiment> resolved =
        ResolveSpec(subject.spec, *store, fetch, &subject.decoded_data);
    confirmed = resolved.ok();
    if (confirmed) {
      subject.spec = *std::move(resolved);
    } else if (!states_records || !IsMissingData(resolved.status())) {
      return resolved.status();
    }
  }
  VERBATIM_RETURN_IF_ERROR(NameOwnSources(subject.spec));
  subject.id = ExperimentId(subject.spec);
  // An override may have made it another experiment than the file's.
  std::erase_if(subject.recordings, [&](const Recording& r) { return r.run.id() != subject.id; });
  VERBATIM_ASSIGN_OR_RETURN(const auto pins, ListPins(call.arguments().Text("pins")));
  for (const PinFile& pin : pins) {
    if (pin.id != subject.id) continue;
    const auto kind = pin.built_in ? Recording::Kind::kBuiltInPin : Recording::Kind::kTraceFile;
    VERBATIM_ASSIGN_OR_RETURN(subject.recordings.emplace_back(),
                              ReadTrace(pin.text, pin.path, kind));
  }
  return confirmed ? absl::OkStatus() : ConfirmByRecord(call, subject);
}

absl::StatusOr<Subject> FindSubject(Invocation& call, const std::string& argument,
                                    const std::vector<std::string>& overrides) {
  VERBATIM_ASSIGN_OR_RETURN(Subject subject, LoadSubject(call, argument, overrides));
  VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<RunInfo> runs, FindRuns(*store, subject.id));
  for (Recording& recording : subject.recordings) {
    recording.refuted =
        recording.run.has_result() && IsRefuted(store->local(), subject.id, recording.run.result());
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::string code, CodeOf(subject.spec));
  const auto rank = [&](const RunInfo& run) {
    return (run.has_result() ? 0 : 2) + (IsOfCode(run, code) ? 0 : 1);
  };
  for (int wanted = 0; wanted < 4; ++wanted) {
    for (const RunInfo& run : runs) {
      if (rank(run) != wanted) continue;
      Recording& recording = subject.recordings.emplace_back();
      recording.from_this_code = IsOfCode(run, code);
      recording.where = absl::StrCat("the run in ", store->directory(),
                                     recording.from_this_code ? "" : " (by other code than this)");
      recording.run = run;
      *recording.run.mutable_spec() = subject.spec;
      recording.tolerance = DefaultTolerance(subject.spec);
    }
  }
  return subject;
}

absl::StatusOr<double> ToleranceOf(const Arguments& flags, bool native, double otherwise) {
  if (flags.Has("tolerance") && !native) {
    return BadInput("--tolerance is for NATIVE numerics; a PORTABLE run must agree in every bit");
  }
  return flags.Number("tolerance", otherwise, 0, 0.99);
}

std::string ShellWords(const Subject& subject) {
  std::string words = ShellWord((subject.argument.starts_with('-') ? "./" : "") + subject.argument);
  for (const std::string& change : subject.overrides) {
    words += " --set " + ShellWord(WithPublicUrls(change));
  }
  return words;
}

absl::StatusOr<const Recording*> WithWeights(const Subject& subject) {
  for (const Recording& recording : subject.recordings) {
    if (!recording.is_pin() && recording.run.has_result()) return &recording;
  }
  return absl::FailedPreconditionError(absl::StrCat("the store has no finished run of ",
                                                    subject.spec.name(), "; first: verbatim run ",
                                                    ShellWords(subject)));
}

const Recording* Fullest(const Subject& subject) {
  if (subject.recordings.empty()) return nullptr;
  const Recording* first = &subject.recordings.front();
  return subject.kind == Subject::Kind::kRecordFile ? first : WithWeights(subject).value_or(first);
}

absl::StatusOr<RunFiles> ReadOutputs(Invocation& call, const Recording& recording) {
  if (recording.bundle) {
    RunFiles files;
    VERBATIM_ASSIGN_OR_RETURN(files.metrics_csv, recording.bundle->ReadMetrics());
    VERBATIM_ASSIGN_OR_RETURN(files.weights, recording.bundle->ReadWeights());
    return files;
  }
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  return ReadRunFiles(*store, recording.run);
}

absl::StatusOr<std::string> ReadState(Invocation& call, const Recording& recording, int64_t step) {
  if (recording.bundle) return recording.bundle->ReadCheckpoint(step);
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  return ReadCheckpoint(*store, recording.run, step);
}

absl::StatusOr<std::vector<int64_t>> ListCheckpoints(Invocation& call, const Recording& recording) {
  if (recording.is_pin()) return std::vector<int64_t>();
  if (recording.bundle) return recording.bundle->CheckpointSteps();
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  return CheckpointSteps(*store, recording.run);
}

}  // namespace verbatim

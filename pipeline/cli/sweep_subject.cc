#include "pipeline/cli/sweep_subject.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/io/file.h"
#include "base/status.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/console.h"
#include "pipeline/fetch/own_files.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/native.h"
#include "pipeline/spec/spec.h"
#include "pipeline/sweep/design.h"
#include "pipeline/sweep/point.h"
#include "pipeline/sweep/results.h"

namespace verbatim {
namespace {

using sweep::FileKind;
using sweep::Point;
using sweep::Results;
using sweep::Setting;
using sweep::Sweep;

constexpr std::string_view kStepFile = "step";

// A pipe is left unread, for whoever takes it for a spec.
FileKind KindOfArgument(const std::string& argument) {
  std::error_code error;
  if (BuiltIn().experiments.contains(argument) ||
      !std::filesystem::is_regular_file(argument, error)) {
    return FileKind::kOther;
  }
  std::ifstream file(argument, std::ios::binary);
  std::string start(kMaxSpecBytes, '\0');
  start.resize(file.read(start.data(), kMaxSpecBytes).gcount());
  return start.find('\0') == std::string::npos ? sweep::KindOfText(start) : FileKind::kOther;
}

bool HasDesignFlags(const Arguments& flags) {
  return flags.Has("seeds") || flags.Has("grid") || flags.Has("variant");
}

absl::StatusOr<Sweep> ReadSweep(const std::string& path) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxSpecBytes));
  VERBATIM_ASSIGN_OR_RETURN(Sweep design, sweep::ParseSweep(text, path));
  for (std::string& base : *design.mutable_base()) {
    if (BuiltIn().experiments.contains(base)) continue;
    const std::filesystem::path beside = std::filesystem::path(path).parent_path() / base;
    std::error_code error;
    if (std::filesystem::exists(beside, error) || base.find_first_of("./") != std::string::npos) {
      base = beside;
    }
  }
  return design;
}

absl::Status ApplyFlags(const Invocation& call, Sweep& design) {
  const Arguments& flags = call.arguments();
  for (const std::string& change : call.Overrides()) design.add_set(change);
  if (flags.Has("seeds")) VERBATIM_RETURN_IF_ERROR(SetSeeds(flags.Text("seeds"), design));
  std::set<std::string> fields;
  for (const std::string& axis : flags.All("grid")) {
    VERBATIM_RETURN_IF_ERROR(SetAxis(axis, design));
    if (!fields.insert(axis.substr(0, axis.find('='))).second) {
      return BadInput("--grid ", axis, ": give a field's values together, with commas between");
    }
  }
  for (const std::string& variant : flags.All("variant")) {
    VERBATIM_RETURN_IF_ERROR(AddVariant(variant, design));
  }
  return ReadAnalysis(flags, *design.mutable_analysis());
}

absl::StatusOr<Setting> MakeSetting(Invocation& call, const Sweep& design, const std::string& base,
                                    const sweep::Alteration& alteration) {
  VERBATIM_ASSIGN_OR_RETURN(Subject subject, LoadSubject(call, base, alteration.overrides));
  VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
  Setting setting;
  *setting.mutable_spec() = std::move(subject.spec);
  if (design.seeds().empty()) setting.add_point()->set_seed(setting.spec().seed());
  for (const uint64_t seed : design.seeds()) setting.add_point()->set_seed(seed);
  setting.mutable_spec()->set_seed(setting.point(0).seed());
  for (Point& point : *setting.mutable_point()) point.set_id(ExperimentId(SpecOf(setting, point)));
  return setting;
}

absl::StatusOr<Results> Expand(Invocation& call, const Sweep& design) {
  VERBATIM_ASSIGN_OR_RETURN(const auto alterations, Alterations(design));
  std::vector<std::string> names;
  for (const std::string& base : design.base()) {
    VERBATIM_ASSIGN_OR_RETURN(const Subject subject,
                              LoadSubject(call, base, alterations[0].overrides));
    names.push_back(subject.spec.name());
  }
  Results results;
  results.set_name(design.has_name() ? design.name() : absl::StrJoin(names, " and "));
  if (design.has_description()) results.set_description(design.description());
  *results.mutable_analysis() = design.analysis();
  std::map<std::string, std::string> name_of_id;
  for (int i = 0; i < design.base_size(); ++i) {
    const std::string& base = std::ranges::count(names, names[i]) == 1 ? names[i] : design.base(i);
    for (const sweep::Alteration& alteration : alterations) {
      std::string name = alteration.name.empty() ? base : alteration.name;
      if (!alteration.name.empty() && names.size() > 1) name.insert(0, base + " ");
      absl::StatusOr<Setting> setting = MakeSetting(call, design, design.base(i), alteration);
      VERBATIM_RETURN_IF_ERROR(WithContext(setting.status(), "setting " + name));
      setting->set_name(name);
      if (const auto [first, is_new] = name_of_id.emplace(setting->point(0).id(), name); !is_new) {
        Warn(absl::StrCat("the settings ", first->second, " and ", name, " are one experiment"));
      }
      *results.add_setting() = *std::move(setting);
    }
  }
  Seal(results);
  return results;
}

std::string DivergenceKey(const Experiment& spec) {
  return absl::StrCat("diverged.", ExperimentId(spec), ".", CodeOf(spec).value_or("unknown"));
}

// Adds the store's runs to the pins, and puts the most telling first.
absl::Status AddStoredRuns(Store& store, Subject& subject) {
  VERBATIM_ASSIGN_OR_RETURN(std::vector<RunInfo> runs, FindRuns(store, subject.id));
  VERBATIM_ASSIGN_OR_RETURN(const std::string code, CodeOf(subject.spec));
  for (RunInfo& run : runs) {
    Recording& stored = subject.recordings.emplace_back();
    stored.where = "the store";
    stored.from_this_code = IsOfCode(run, code);
    stored.run = std::move(run);
    *stored.run.mutable_spec() = subject.spec;
  }
  std::ranges::stable_sort(subject.recordings, {}, [](const Recording& recording) {
    return std::tuple(!recording.run.has_result(), recording.is_pin(), !recording.from_this_code);
  });
  return absl::OkStatus();
}

}  // namespace

bool HasNativeRuns(const Results& results) {
  return std::ranges::any_of(results.setting(), IsNative, &Setting::spec);
}

bool NamesSweep(const Arguments& arguments) {
  return HasDesignFlags(arguments) || std::ranges::any_of(arguments.words(), [](const auto& word) {
           return KindOfArgument(word) != FileKind::kOther;
         });
}

absl::StatusOr<SweepSubject> LoadSweep(Invocation& call) {
  const Arguments& flags = call.arguments();
  const std::vector<std::string>& words = flags.words();
  for (const std::string& word : words) {
    if (words.size() > 1 && KindOfArgument(word) != FileKind::kOther) {
      return BadInput(word, " is a sweep, so it must be the only argument");
    }
  }
  SweepSubject subject;
  Sweep design;
  const FileKind kind = KindOfArgument(words.front());
  if (kind == FileKind::kResults) {
    subject.results_file = words.front();
    if (HasDesignFlags(flags) || !call.Overrides().empty()) {
      return BadInput(words.front(), " holds a sweep's results, whose runs cannot be changed");
    }
    VERBATIM_ASSIGN_OR_RETURN(const std::string text,
                              ReadFile(words.front(), sweep::kMaxResultsBytes));
    VERBATIM_ASSIGN_OR_RETURN(subject.results, sweep::ParseResults(text, words.front()));
    VERBATIM_RETURN_IF_ERROR(ReadAnalysis(flags, *subject.results.mutable_analysis()));
  } else {
    if (kind == FileKind::kSweep) {
      VERBATIM_ASSIGN_OR_RETURN(design, ReadSweep(words.front()));
    } else {
      design.mutable_base()->Assign(words.begin(), words.end());
    }
    VERBATIM_RETURN_IF_ERROR(ApplyFlags(call, design));
    absl::StatusOr<Results> results = Expand(call, design);
    if (!results.ok() && kind == FileKind::kSweep)
      return WithContext(results.status(), words.front());
    VERBATIM_ASSIGN_OR_RETURN(subject.results, std::move(results));
  }
  VERBATIM_RETURN_IF_ERROR(CheckAnalysis(subject.results));
  return subject;
}

absl::Status AnchorPaths(SweepSubject& subject) {
  for (Setting& setting : *subject.results.mutable_setting()) {
    VERBATIM_RETURN_IF_ERROR(
        AnchorOwnFiles(subject.results_file, *setting.mutable_spec()->mutable_data()));
  }
  return absl::OkStatus();
}

Results WithPathsFrom(const std::string& file, Results results) {
  std::error_code error;
  const auto directory = std::filesystem::absolute(file, error).lexically_normal().parent_path();
  for (Setting& setting : *results.mutable_setting()) {
    for (Source& source : *setting.mutable_spec()->mutable_data()->mutable_source()) {
      for (SourceFile& own : *source.mutable_file()) {
        const auto path = std::filesystem::path(own.path()).lexically_normal();
        if (path.is_absolute()) own.set_path(path.lexically_relative(directory).string());
      }
    }
  }
  return results;
}

absl::Status ReadAnalysis(const Arguments& flags, sweep::Analysis& analysis) {
  if (flags.Has("metric")) analysis.clear_metric();
  for (const std::string_view name :
       absl::StrSplit(absl::StrJoin(flags.All("metric"), ","), ',', absl::SkipWhitespace())) {
    analysis.add_metric(absl::StripAsciiWhitespace(name));
  }
  if (flags.Has("against")) analysis.set_against(flags.Text("against"));
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t last, flags.Count("last", 0, 1, 1'000'000));
  if (last > 0) analysis.set_last(static_cast<int32_t>(last));
  return absl::OkStatus();
}

absl::StatusOr<Subject> PointSubject(Invocation& call, const Setting& setting, const Point& point) {
  Subject subject;
  subject.spec = SpecOf(setting, point);
  VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
  return subject;
}

absl::StatusOr<std::optional<Recording>> CollectPoint(Invocation& call, Evidence evidence,
                                                      const Setting& setting, Point& point) {
  VERBATIM_ASSIGN_OR_RETURN(Subject subject, PointSubject(call, setting, point));
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_RETURN_IF_ERROR(AddStoredRuns(*store, subject));
  const auto best = std::ranges::find_if(subject.recordings, [&](const Recording& recording) {
    return recording.from_this_code ||
           (recording.run.has_result() &&
            evidence >= (recording.is_pin() ? Evidence::kPins : Evidence::kAnyStoredRun));
  });
  if (best == subject.recordings.end() || !best->run.has_result()) {
    if (const std::optional<int64_t> step = KnownDivergence(*store, subject.spec)) {
      point.set_diverged_at(*step);
    } else if (best != subject.recordings.end()) {
      point.set_steps(best->run.steps_done());
    }
    return std::nullopt;
  }
  for (const Recording& other : subject.recordings) {
    if (IsNative(subject.spec) || !other.run.has_result() ||
        other.run.result() == best->run.result())
      continue;
    point.set_error(absl::StrCat("NOT REPRODUCED: ", best->where, " has the result ",
                                 best->run.result(), ", but ", other.where, " has ",
                                 other.run.result()));
    return std::nullopt;
  }
  point = sweep::PointOf(best->run);
  return std::move(*best);
}

absl::Status CollectSweep(Invocation& call, Evidence evidence, Results& results,
                          const RecordingVisitor& visit) {
  std::set<std::pair<std::string, bool>> commits;
  bool all_this_code = true;
  for (Setting& setting : *results.mutable_setting()) {
    for (Point& point : *setting.mutable_point()) {
      VERBATIM_ASSIGN_OR_RETURN(const auto recording, CollectPoint(call, evidence, setting, point));
      if (!recording) continue;
      commits.emplace(recording->run.provenance().commit(), recording->run.provenance().dirty());
      all_this_code = all_this_code && recording->from_this_code;
      if (visit) visit(setting, *recording);
    }
  }
  // This program's commit vouches for runs of the same code.
  const bool vouched =
      commits.size() == 1 && !commits.begin()->first.empty() && !commits.begin()->second;
  if (!vouched && all_this_code) commits = {{BuiltIn().commit, BuiltIn().dirty}};
  if (commits.size() == 1) {
    results.set_commit(commits.begin()->first);
    results.set_dirty(commits.begin()->second);
  }
  Seal(results);
  return CheckAnalysis(results);
}

absl::Status NoteDivergence(Store& store, const Experiment& spec, int64_t step) {
  const std::string text = absl::StrCat(step);
  Outputs outputs;
  outputs[std::string(kStepFile)] = {text};
  return store.local().Put(DivergenceKey(spec), outputs);
}

std::optional<int64_t> KnownDivergence(Store& store, const Experiment& spec) {
  int64_t step = 0;
  const auto entry = store.GetLocal(DivergenceKey(spec), [&](const StoreEntry& candidate) {
    const auto file = candidate.files.find(kStepFile);
    const bool read = file != candidate.files.end() && absl::SimpleAtoi(file->second, &step);
    return read ? absl::OkStatus() : absl::DataLossError("it names no step");
  });
  return entry ? std::optional(step) : std::nullopt;
}

}  // namespace verbatim

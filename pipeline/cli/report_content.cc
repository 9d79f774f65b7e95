#include "pipeline/cli/report_content.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/io/file.h"
#include "base/status.h"
#include "pipeline/catalogue/catalogue.h"
#include "pipeline/cli/report_samples.h"
#include "pipeline/cli/sweep_subject.h"
#include "pipeline/page/charts.h"
#include "pipeline/report/text.h"
#include "pipeline/sweep/point.h"

namespace verbatim {
namespace {

using page::Report;

constexpr size_t kMostSamples = 4;
constexpr size_t kMostFiles = 2000;

// A page is sent to others, who need not know this machine's folders.
std::string SourceText(const Recording& recording) {
  if (recording.kind == Recording::Kind::kStore) return "a stored run";
  const size_t slash = recording.where.rfind('/');
  if (slash == std::string::npos) return recording.where;
  return recording.where.substr(0, recording.where.find(' ', 4) + 1) +
         recording.where.substr(slash + 1);
}

std::string FileName(const std::string& path) { return std::filesystem::path(path).filename(); }

absl::StatusOr<Report> OfSweep(Invocation& call, int64_t tokens) {
  if (call.arguments().Has("baseline")) {
    return BadInput("--baseline is for runs; a sweep's settings are compared with --against");
  }
  VERBATIM_ASSIGN_OR_RETURN(SweepSubject subject, LoadSweep(call));
  Report report;
  report.kind = Report::Kind::kSweep;
  sweep::Results& results = report.results = std::move(subject.results);
  const auto visit = [&](const sweep::Setting& setting, const Recording& recording) {
    const std::string name = absl::StrCat(setting.name(), ", seed ", recording.run.spec().seed());
    report.origins.push_back(page::OriginOf(name, SourceText(recording), recording.run));
    if (tokens == 0 || recording.run.id() != setting.point(0).id() ||
        std::cmp_greater(results.setting_size(), kMostSamples))
      return;
    if (auto sample = SampleForReport(call, name, recording, tokens))
      report.samples.push_back(*std::move(sample));
  };
  if (subject.results_file.empty()) {
    VERBATIM_RETURN_IF_ERROR(CollectSweep(call, Evidence::kPins, results, visit));
    if (report.origins.empty()) {
      return absl::FailedPreconditionError(
          "none of these runs is finished; first: verbatim sweep, with the same arguments");
    }
  }
  const auto seeds = absl::StrJoin(
      results.setting(0).point(), ", ",
      [](std::string* out, const sweep::Point& point) { absl::StrAppend(out, point.seed()); });
  report.facts = {{"settings", absl::StrCat(results.setting_size())},
                  {"seeds", seeds},
                  {"id", results.id()},
                  {"result", results.has_result() ? results.result() : "none yet"}};
  if (!results.commit().empty()) {
    report.facts.push_back(
        {"commit", results.commit() + (results.dirty() ? ", with uncommitted changes" : "")});
  }
  if (!subject.results_file.empty()) {
    report.facts.push_back(
        {"check it", absl::StrCat("verbatim verify ", ShellWord(FileName(subject.results_file)))});
  }
  return report;
}

// Gathers runs one at a time, so that only the baseline's whole curve stays in memory.
class RunGatherer {
 public:
  RunGatherer(Invocation& call, int64_t tokens) : call_(call), tokens_(tokens) {}

  absl::StatusOr<Report> Gather() {
    const Arguments& flags = call_.arguments();
    if (flags.Has("baseline")) {
      VERBATIM_ASSIGN_OR_RETURN(const Subject subject, Recorded(flags.Text("baseline"), {}));
      baseline_ = *Fullest(subject);
      Add("baseline", *baseline_);
      report_.facts = {{"baseline", subject.spec.name() + ", from " + SourceText(*baseline_)},
                       {"id", subject.id}};
      if (baseline_->run.has_result()) report_.facts.push_back({"result", baseline_->run.result()});
    }
    for (const std::string& word : flags.words()) {
      std::error_code error;
      const bool folder =
          !BuiltIn().experiments.contains(word) && std::filesystem::is_directory(word, error);
      VERBATIM_RETURN_IF_ERROR(folder ? AddFolder(word) : AddArgument(word));
    }
    if (report_.results.setting().empty()) {
      return BadInput("no file there is a bundle; `verbatim export` makes them");
    }
    const bool single = report_.results.setting_size() == 1 && titles_.size() == 1 && !has_folder_;
    report_.kind = single ? Report::Kind::kRun : Report::Kind::kComparison;
    if (!single && !baseline_) report_.facts.clear();
    if (!single) report_.results.clear_description();
    if (baseline_ || has_folder_) CountVerdicts();
    report_.results.set_name(titles_.size() > 3 ? absl::StrCat(titles_.size(), " runs")
                                                : absl::StrJoin(titles_, " and "));
    VERBATIM_RETURN_IF_ERROR(ReadAnalysis(flags, *report_.results.mutable_analysis()));
    VERBATIM_RETURN_IF_ERROR(CheckAnalysis(report_.results));
    return std::move(report_);
  }

 private:
  absl::StatusOr<Subject> Recorded(const std::string& word,
                                   const std::vector<std::string>& overrides) {
    VERBATIM_ASSIGN_OR_RETURN(Subject subject, FindSubject(call_, word, overrides));
    if (subject.recordings.empty()) return WithWeights(subject).status();
    return subject;
  }

  void Add(const std::string& name, const Recording& recording) {
    sweep::Setting& setting = *report_.results.add_setting();
    setting.set_name(name);
    *setting.mutable_spec() = recording.run.spec();
    *setting.add_point() = sweep::PointOf(recording.run, page::kMaxVertices);
    report_.origins.push_back(page::OriginOf(name, SourceText(recording), recording.run));
  }

  void AddCheck(const std::string& name, const Recording& baseline, const Recording& recording) {
    page::Check& check = report_.checks.emplace_back(
        page::CheckAgainst(baseline.run, baseline.tolerance, recording.run));
    check.name = name;
    check.baseline = SourceText(baseline);
  }

  std::string NameFor(const Subject& subject) const {
    const bool from_file = subject.kind == Subject::Kind::kRecordFile &&
                           (baseline_ || call_.arguments().words().size() > 1);
    const std::string name = from_file ? FileName(subject.argument) : subject.spec.name();
    const bool taken =
        std::ranges::count(report_.results.setting(), name, &sweep::Setting::name) > 0;
    return taken ? absl::StrCat(name, " (", subject.argument, ")") : name;
  }

  absl::Status AddArgument(const std::string& word) {
    VERBATIM_ASSIGN_OR_RETURN(const Subject subject, Recorded(word, call_.Overrides()));
    const Recording& recording = *Fullest(subject);
    const std::string& name = titles_.emplace_back(NameFor(subject));
    Add(name, recording);
    if (baseline_) {
      AddCheck(name, *baseline_, recording);
    } else {
      const auto pin = std::ranges::find_if(subject.recordings, &Recording::is_pin);
      if (!recording.is_pin() && pin != subject.recordings.end()) AddCheck(name, *pin, recording);
      report_.facts = RunRows(recording.run);
      report_.facts.erase(report_.facts.begin());
      report_.results.set_description(subject.spec.description());
    }
    if (tokens_ == 0 || call_.arguments().words().size() > kMostSamples) return absl::OkStatus();
    if (auto sample = SampleForReport(call_, name, recording, tokens_))
      report_.samples.push_back(*std::move(sample));
    return absl::OkStatus();
  }

  // A stranger's file never makes this open data or the store.
  absl::StatusOr<Recording> ReadSubmission(const std::string& path) {
    if (!LooksLikeBundle(path)) {
      return BadInput(
          "this is no bundle as verbatim export writes it; if it is compressed, unpack it");
    }
    VERBATIM_ASSIGN_OR_RETURN(Subject subject, LoadSubject(call_, path, {}));
    return std::move(subject.recordings.front());
  }

  absl::Status AddFolder(const std::string& folder) {
    if (!call_.Overrides().empty()) return BadInput("--set cannot change the bundles in ", folder);
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<FileInfo> files, ListFilesBelow(folder));
    if (files.empty()) return BadInput(folder, " holds no file");
    if (files.size() > kMostFiles)
      return BadInput(folder, " may hold ", kMostFiles, " files at most");
    has_folder_ = true;
    std::error_code error;
    titles_.push_back(FileName(std::filesystem::canonical(folder, error)));
    for (const FileInfo& file : files) {
      if (std::filesystem::equivalent(file.path, call_.arguments().Text("baseline"), error))
        continue;
      std::string name = std::filesystem::path(file.path).lexically_relative(folder);
      if (call_.arguments().words().size() > 1) name.insert(0, titles_.back() + "/");
      const absl::StatusOr<Recording> recording = ReadSubmission(file.path);
      if (recording.ok()) {
        Add(name, *recording);
        if (baseline_) AddCheck(name, *baseline_, *recording);
        continue;
      }
      page::Check& check = report_.checks.emplace_back();
      check.name = name;
      check.baseline = baseline_ ? SourceText(*baseline_) : "";
      check.detail = absl::StripPrefix(recording.status().message(), file.path + ": ");
    }
    return absl::OkStatus();
  }

  void CountVerdicts() {
    std::map<page::Agreement, int> counts;
    for (const page::Check& check : report_.checks) ++counts[check.agreement];
    if (counts.empty()) return;
    report_.facts.push_back(
        {"verdicts", absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) {
           absl::StrAppend(out, count.second, " ", AgreementText(count.first));
         })});
  }

  Invocation& call_;
  int64_t tokens_;
  Report report_;
  std::optional<Recording> baseline_;
  std::vector<std::string> titles_;  // One for each argument.
  bool has_folder_ = false;
};

}  // namespace

absl::StatusOr<Report> GatherReport(Invocation& call, int64_t tokens) {
  VERBATIM_ASSIGN_OR_RETURN(Report report, NamesSweep(call.arguments())
                                               ? OfSweep(call, tokens)
                                               : RunGatherer(call, tokens).Gather());
  report.results = WithPathsFrom("report.html", std::move(report.results));
  return report;
}

}  // namespace verbatim

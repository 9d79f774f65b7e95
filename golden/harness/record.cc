// Records goldens again and says what moved:  ./bazel run //golden:record -- [NAME...]
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "base/io/file.h"
#include "base/status.h"
#include "evidence/trace/compare.h"
#include "evidence/trace/trace.h"
#include "golden/harness/fresh_run.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {
namespace {

// A new golden ends at whichever comes first. One that exists keeps its length.
constexpr int64_t kMostSteps = 200;
constexpr absl::Duration kLongest = absl::Seconds(15);

// `steps` is 0 for a new golden.
absl::StatusOr<Trace> Train(const std::string& name, int64_t steps) {
  VERBATIM_ASSIGN_OR_RETURN(const Experiment spec, BuiltInSpec(name));
  VERBATIM_ASSIGN_OR_RETURN(const FreshRun run, FreshRun::Start(spec));
  const absl::Time deadline = absl::Now() + kLongest;
  Curve curve;
  while (!run.trainer->finished() && curve.step_size() < (steps > 0 ? steps : kMostSteps) &&
         (steps > 0 || absl::Now() < deadline)) {
    VERBATIM_RETURN_IF_ERROR(run.trainer->Step({}));
    // A state at every step lets a test name the very step at which one bit moved.
    StepRecord& step = *curve.add_step() = *run.trainer->curve().step().rbegin();
    if (!step.has_state()) step.set_state(run.trainer->StateDigest());
  }
  return MakeTrace(run.spec, curve, curve.step_size(), run.Result());
}

// Returns what moved.
absl::StatusOr<std::string> Record(const std::string& name, const std::string& path) {
  const absl::StatusOr<std::string> old_text = ReadFile(path, kMaxTraceBytes);
  const absl::StatusOr<Trace> old = old_text.ok() ? ParseTrace(*old_text, path) : old_text.status();
  // One that ran to the end does so again, even if the end has moved.
  const int64_t steps = !old.ok() ? 0 : old->has_result() ? kMostSteps : old->steps();
  VERBATIM_ASSIGN_OR_RETURN(Trace trace, Train(name, steps));
  if (old.ok()) trace.set_tolerance(old->tolerance());
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, PrintTrace(trace));
  if (old_text.ok() && text == *old_text) return "unchanged";
  VERBATIM_RETURN_IF_ERROR(WriteFile(path, text));
  if (!old.ok()) return absl::StrCat("new, ", trace.steps(), " steps");
  const Comparison comparison = CompareCurves(old->curve(), trace.curve(), old->tolerance());
  if (old->id() != trace.id()) return "a new id. " + comparison.summary;
  if (comparison.identical() && old->result() == trace.result()) return "the same bits, rewritten";
  return "OTHER BITS UNDER THE SAME ID; find out why before you commit. " + comparison.summary;
}

}  // namespace
}  // namespace verbatim

int main(int argc, char** argv) {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  if (workspace == nullptr) {
    absl::FPrintF(stderr, "usage: ./bazel run //golden:record -- [NAME...]\n");
    return 2;
  }
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) {
    const auto without = absl::NullSafeStringView(std::getenv("VERBATIM_WITHOUT_GOLDEN"));
    for (const auto& [name, text] : verbatim::BuiltIn().experiments) {
      if (without.find(" " + name + " ") == std::string::npos) names.push_back(name);
    }
  }
  int exit_code = 0;
  for (const std::string& name : names) {
    const auto moved =
        verbatim::Record(name, absl::StrCat(workspace, "/golden/", name, ".textproto"));
    if (moved.ok()) {
      absl::PrintF("%s: %s\n", name, *moved);
    } else {
      absl::FPrintF(stderr, "%s: not recorded: %s\n", name, moved.status().message());
      exit_code = 1;
    }
  }
  return exit_code;
}

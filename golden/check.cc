#include "golden/check.h"

#include "base/io/file.h"
#include "base/status.h"
#include "golden/fresh_run.h"
#include "pipeline/spec/identity.h"
#include "pipeline/trace/compare.h"
#include "pipeline/trace/replay.h"

namespace verbatim {

absl::StatusOr<Trace> ReadGolden(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxTraceBytes);
  if (absl::IsNotFound(text.status())) {
    return absl::NotFoundError(path + " is missing; record it with ./bazel run //golden:record");
  }
  return text.ok() ? ParseTrace(*text, path) : text.status();
}

void KeepFirstSteps(int steps, Trace& trace) {
  if (trace.curve().step_size() <= steps) return;
  trace.mutable_curve()->mutable_step()->DeleteSubrange(steps, trace.curve().step_size() - steps);
  trace.clear_result();
}

absl::Status CheckAgainst(const Experiment& spec, const Trace& recorded,
                          const std::string& device) {
  VERBATIM_ASSIGN_OR_RETURN(const FreshRun run, FreshRun::Start(spec, device));
  VERBATIM_ASSIGN_OR_RETURN(const Curve curve, Replay(*run.trainer, recorded.curve()));
  const Comparison comparison = CompareCurves(recorded.curve(), curve, recorded.tolerance());
  std::string problems = comparison.identical() ? "" : comparison.summary;
  if (const std::string id = ExperimentId(run.spec); id != recorded.id()) {
    absl::StrAppend(&problems, "\nThe spec's id is ", id, "; recorded was ", recorded.id());
  }
  if (problems.empty() && recorded.has_result() && run.Result() != recorded.result()) {
    problems = absl::StrCat("The result is ", run.Result(), "; recorded was ", recorded.result());
  }
  return problems.empty() ? absl::OkStatus() : absl::DataLossError(problems);
}

}  // namespace verbatim

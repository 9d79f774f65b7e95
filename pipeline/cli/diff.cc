// verbatim diff.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/safetensors.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"
#include "pipeline/report/difference.h"
#include "pipeline/report/text.h"
#include "pipeline/spec/native.h"
#include "pipeline/trace/closeness.h"
#include "pipeline/trace/compare.h"
#include "pipeline/trace/thin.h"

namespace verbatim {
namespace {

// The state after `step`, or without one the final weights.
absl::StatusOr<Arrays> ReadTensors(Invocation& call, const Recording& recording,
                                   std::optional<int64_t> step) {
  std::string bytes;
  if (step) {
    VERBATIM_ASSIGN_OR_RETURN(bytes, ReadState(call, recording, *step));
  } else {
    VERBATIM_ASSIGN_OR_RETURN(RunFiles files, ReadOutputs(call, recording));
    bytes = std::move(files.weights);
  }
  absl::StatusOr<Arrays> arrays =
      ParseSafetensors(std::make_shared<const std::string>(std::move(bytes)));
  if (!arrays.ok()) return WithContext(arrays.status(), recording.where);
  return arrays;
}

absl::Status PrintTensors(Invocation& call, const Recording& a, const Recording& b,
                          int64_t from_step) {
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> steps_a, ListCheckpoints(call, a));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> steps_b, ListCheckpoints(call, b));
  const auto common = std::ranges::find_if(steps_a, [&](int64_t step) {
    return step >= from_step && std::ranges::binary_search(steps_b, step);
  });
  const auto step = common == steps_a.end() ? std::nullopt : std::optional(*common);
  if (!step && (a.is_pin() || b.is_pin() || !a.run.has_result() || !b.run.has_result())) {
    Print(absl::StrCat("\nTensors: the two share no checkpoint from step ", from_step,
                       " on; `run --rerun --keep_every STEPS` keeps some.\n"));
    return absl::OkStatus();
  }
  VERBATIM_ASSIGN_OR_RETURN(const Arrays tensors_a, ReadTensors(call, a, step));
  VERBATIM_ASSIGN_OR_RETURN(const Arrays tensors_b, ReadTensors(call, b, step));
  const std::string table = TensorDifferences(tensors_a, tensors_b);
  Print(absl::StrCat(
      "\nTensors ",
      step ? absl::StrCat("at the checkpoint of step ", *step) : "of the final weights",
      table.empty() ? ": the same.\n" : ":\n", table));
  return absl::OkStatus();
}

// Whether the runs agree as far as both go.
absl::StatusOr<bool> PrintRuns(Invocation& call, const Recording& a, const Recording& b) {
  const int64_t common = std::min(LastStep(a.run.curve()), LastStep(b.run.curve()));
  Curve expected = WithCommonStates(a.run.curve(), b.run.curve());
  const int records = RecordsUpTo(expected, common);
  expected.mutable_step()->DeleteSubrange(records, expected.step_size() - records);
  const Comparison curves = CompareCurves(expected, b.run.curve(), a.tolerance);
  Print(absl::StrCat("\nCurves, B against A: ", Printable(curves.summary), "\n"));
  if (a.run.steps_done() != b.run.steps_done()) {
    Print(absl::StrCat("A has ", a.run.steps_done(), " steps and B ", b.run.steps_done(), ".\n"));
  }
  const bool finished = a.run.has_result() && b.run.has_result();
  const bool same_result = !finished || a.run.result() == b.run.result();
  if (finished) Print(same_result ? "The results are the same.\n" : "The results differ.\n");
  if (curves.identical() && same_result) return true;
  VERBATIM_RETURN_IF_ERROR(
      PrintTensors(call, a, b, curves.identical() ? common : curves.first_difference));
  return false;
}

std::vector<std::string> Heading(const char* side, const Subject& subject, const Recording* run) {
  return {side, subject.spec.name(), subject.id.substr(0, 12),
          run == nullptr ? "has not been run" : run->where};
}

}  // namespace

absl::Status DiffCommand(Invocation& call) {
  const std::vector<std::string>& words = call.arguments().words();
  VERBATIM_ASSIGN_OR_RETURN(const Subject a, FindSubject(call, words[0], {}));
  VERBATIM_ASSIGN_OR_RETURN(const Subject b, FindSubject(call, words[1], call.Overrides()));
  const Recording* run_a = Fullest(a);
  const Recording* run_b = Fullest(b);
  Print(TableText({Heading("A", a, run_a), Heading("B", b, run_b)}, "llll"));
  const std::string fields = SpecDifferences(a.spec, b.spec);
  Print(fields.empty() ? "\nThe specs are the same.\n" : "\n" + fields);

  bool agree = true;
  if (run_a != nullptr && run_b != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(agree, PrintRuns(call, *run_a, *run_b));
  }
  if (a.id != b.id) return absl::DataLossError("A and B are different experiments");
  if (agree) return absl::OkStatus();
  if (!IsNative(a.spec))
    return absl::DataLossError("NOT REPRODUCED: A and B have one id and different bits");
  const Closeness closeness = ClosenessTo(*run_a, run_b->run);
  return absl::DataLossError(absl::StrCat(closeness.within_tolerance() ? "" : "NOT REPRODUCED: ",
                                          "A and B differ in their bits, as NATIVE runs may. ",
                                          closeness.summary));
}

}  // namespace verbatim

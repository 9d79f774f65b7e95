#include "evidence/diff.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/safetensors.h"
#include "base/status.h"
#include "base/text.h"
#include "evidence/lookup.h"
#include "evidence/trace/closeness.h"
#include "evidence/trace/compare.h"
#include "evidence/trace/thin.h"
#include "pipeline/spec/native.h"
#include "pipeline/spec/published.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/spec.h"

namespace verbatim {
namespace {

struct FieldPair {
  std::array<std::string, 2> values = {"-", "-"};
  bool in_id = true;
};

void Collect(const google::protobuf::Message& message, std::string_view parent, bool in_id,
             size_t side, std::map<std::string, FieldPair>& pairs) {
  for (const auto* field : FieldsOf(*message.GetDescriptor())) {
    const bool counts = in_id && !RulesOf(*field).outside_id();
    for (const int index : IndicesOf(message, *field)) {
      const std::string path = PathOf(parent, *field, index);
      pairs[path].in_id = counts;
      if (field->message_type() == nullptr) {
        pairs[path].values[side] = ScalarText(GetScalar(message, *field, index));
        continue;
      }
      if (IsChoice(*field)) pairs[path].values[side] = "chosen";
      Collect(GetMessage(message, *field, index), path, counts, side, pairs);
    }
  }
}

// Empty if the two are the same.
std::string Difference(const Array& a, const Array& b) {
  if (a.dtype != b.dtype) return "another type";
  if (a.shape != b.shape) {
    return absl::StrCat("shapes [", absl::StrJoin(a.shape, ", "), "] and [",
                        absl::StrJoin(b.shape, ", "), "]");
  }
  if (a.bytes == b.bytes) return "";
  if (a.dtype != DType::kFloat32) return "other values";
  const std::span<const float> x = a.values<float>();
  const std::span<const float> y = b.values<float>();
  int64_t count = 0;
  double largest = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (std::bit_cast<uint32_t>(x[i]) == std::bit_cast<uint32_t>(y[i])) continue;
    ++count;
    const double gap = std::abs(double{x[i]} - y[i]);
    if (gap > largest || std::isnan(gap)) largest = gap;
  }
  return absl::StrFormat("%s of %s values, by up to %.2g", CountText(count),
                         CountText(std::ssize(x)), largest);
}

// The state after `step`, or without one the final weights.
absl::StatusOr<Arrays> ReadTensors(Context& context, const Recording& recording,
                                   std::optional<int64_t> step) {
  if (!step) return ReadWeights(context, recording);
  VERBATIM_ASSIGN_OR_RETURN(std::string bytes, ReadState(context, recording, *step));
  absl::StatusOr<Arrays> state =
      ParseSafetensors(std::make_shared<const std::string>(std::move(bytes)));
  VERBATIM_RETURN_IF_ERROR(WithContext(state.status(), recording.where));
  return state;
}

absl::Status DescribeTensors(Context& context, const Recording& a, const Recording& b,
                             int64_t from_step, std::string& text) {
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> steps_a, ListCheckpoints(context, a));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<int64_t> steps_b, ListCheckpoints(context, b));
  const auto common = std::ranges::find_if(steps_a, [&](int64_t step) {
    return step >= from_step && std::ranges::binary_search(steps_b, step);
  });
  const auto step = common == steps_a.end() ? std::nullopt : std::optional(*common);
  if (!step && (a.is_pin() || b.is_pin() || !a.run.has_result() || !b.run.has_result())) {
    absl::StrAppend(&text, "\nTensors: the two share no checkpoint from step ", from_step,
                    " on; `run --rerun --keep_every STEPS` keeps some.\n");
    return absl::OkStatus();
  }
  VERBATIM_ASSIGN_OR_RETURN(const Arrays tensors_a, ReadTensors(context, a, step));
  VERBATIM_ASSIGN_OR_RETURN(const Arrays tensors_b, ReadTensors(context, b, step));
  const std::string table = TensorDifferences(tensors_a, tensors_b);
  absl::StrAppend(&text, "\nTensors ",
                  step ? absl::StrCat("at the checkpoint of step ", *step) : "of the final weights",
                  table.empty() ? ": the same.\n" : ":\n", table);
  return absl::OkStatus();
}

// Whether the runs agree as far as both go.
absl::StatusOr<bool> DescribeRuns(Context& context, const Recording& a, const Recording& b,
                                  std::string& text) {
  const int64_t common = std::min(LastStep(a.run.curve()), LastStep(b.run.curve()));
  Curve expected = WithCommonStates(a.run.curve(), b.run.curve());
  const int records = RecordsUpTo(expected, common);
  expected.mutable_step()->DeleteSubrange(records, expected.step_size() - records);
  const Comparison curves = CompareCurves(expected, b.run.curve(), a.tolerance);
  absl::StrAppend(&text, "\nCurves, B against A: ", Printable(curves.summary), "\n");
  if (a.run.steps_done() != b.run.steps_done()) {
    absl::StrAppend(&text, "A has ", a.run.steps_done(), " steps and B ", b.run.steps_done(),
                    ".\n");
  }
  const bool finished = a.run.has_result() && b.run.has_result();
  const bool same_result = !finished || a.run.result() == b.run.result();
  if (finished) text += same_result ? "The results are the same.\n" : "The results differ.\n";
  if (curves.identical() && same_result) return true;
  VERBATIM_RETURN_IF_ERROR(
      DescribeTensors(context, a, b, curves.identical() ? common : curves.first_difference, text));
  return false;
}

std::vector<std::string> Heading(const char* side, const NamedExperiment& experiment,
                                 const Recording* run) {
  return {side, experiment.spec.name(), experiment.id.substr(0, 12),
          run == nullptr ? "has not been run" : run->where};
}

}  // namespace

std::string SpecDifferences(const Experiment& a, const Experiment& b) {
  std::map<std::string, FieldPair> pairs;
  Collect(WithDefaults(WithoutSecrets(a)), "", true, 0, pairs);
  Collect(WithDefaults(WithoutSecrets(b)), "", true, 1, pairs);
  std::vector<std::vector<std::string>> rows = {{"Field", "In the id", "A", "B"}};
  for (const auto& [path, pair] : pairs) {
    if (pair.values[0] == pair.values[1]) continue;
    rows.push_back({path, pair.in_id ? "yes" : "no", pair.values[0], pair.values[1]});
  }
  return rows.size() > 1 ? TableText(rows, "llll") : "";
}

std::string TensorDifferences(const Arrays& a, const Arrays& b) {
  std::vector<std::vector<std::string>> rows = {{"Tensor", "Difference"}};
  for (const auto& [name, array] : a) {
    const auto other = b.find(name);
    const std::string text = other == b.end() ? "only in A" : Difference(array, other->second);
    if (!text.empty()) rows.push_back({name, text});
  }
  for (const auto& [name, array] : b) {
    if (!a.contains(name)) rows.push_back({name, "only in B"});
  }
  return rows.size() > 1 ? TableText(rows, "ll") : "";
}

absl::StatusOr<Differences> Diff(Context& context, const NamedExperiment& a,
                                 const NamedExperiment& b) {
  const Recording* run_a = Fullest(a);
  const Recording* run_b = Fullest(b);
  const std::string fields = SpecDifferences(a.spec, b.spec);
  std::string text =
      absl::StrCat(TableText({Heading("A", a, run_a), Heading("B", b, run_b)}, "llll"), "\n",
                   fields.empty() ? "The specs are the same.\n" : fields);
  bool agree = true;
  if (run_a != nullptr && run_b != nullptr) {
    VERBATIM_ASSIGN_OR_RETURN(agree, DescribeRuns(context, *run_a, *run_b, text));
  }
  if (a.id != b.id)
    return Differences{text, absl::DataLossError("A and B are different experiments")};
  if (agree) return Differences{text, absl::OkStatus()};
  if (!IsNative(a.spec))
    return Differences{
        text, absl::DataLossError("NOT REPRODUCED: A and B have one id and different bits")};
  const Closeness closeness = ClosenessTo(*run_a, run_b->run);
  return Differences{
      text, absl::DataLossError(absl::StrCat(closeness.within_tolerance() ? "" : "NOT REPRODUCED: ",
                                             "A and B differ in their bits, as NATIVE runs may. ",
                                             closeness.summary))};
}

}  // namespace verbatim

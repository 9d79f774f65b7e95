#include "evidence/trace/trace.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/sha256.h"
#include "base/status.h"
#include "evidence/trace/thin.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/native.h"
#include "pipeline/spec/published.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/spec.h"
#include "pipeline/spec/textproto.h"
#include "pipeline/train/stop_rule.h"

namespace verbatim {
namespace {

constexpr int kEveryStepFormat = 1;
constexpr int kThinFormat = 2;
// An empty block or string is two bytes of text and far more of memory, so their count is bounded.
constexpr int64_t kMaxItems = 2'000'000;
constexpr int64_t kMaxStep = 1'000'000'000;
constexpr double kNativeTolerance = 0.05;

// The number after "format:", which is the first field. It is read apart from the rest, whose
// fields a later format may change.
std::optional<int> DeclaredFormat(std::string_view text) {
  absl::ConsumePrefix(&text, "\ufeff");
  for (std::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    int format = 0;
    if (absl::ConsumePrefix(&line, "format:") && absl::SimpleAtoi(line, &format)) return format;
    break;
  }
  return std::nullopt;
}

absl::Status CheckSize(std::string_view text) {
  const auto blocks = std::ranges::count_if(text, [](char c) { return c == '{' || c == '<'; });
  const auto quotes = std::ranges::count_if(text, [](char c) { return c == '"' || c == '\''; });
  if (text.size() <= kMaxTraceBytes && std::max(blocks, quotes / 2) <= kMaxItems)
    return absl::OkStatus();
  return BadInput("a trace may have 64 MiB, ", kMaxItems, " blocks and as many strings at most");
}

absl::Status CheckStep(const StepRecord& step, int64_t previous, int format) {
  const bool gap = step.number() > previous + 1;
  if (step.number() <= previous || step.number() > kMaxStep || gap != step.has_mean_loss() ||
      (gap && format != kThinFormat)) {
    return BadInput("has the number ", step.number());
  }
  if (!std::isfinite(step.mean_loss())) return BadInput("has no finite mean_loss");
  if (!step.has_loss() || !std::isfinite(step.loss())) return BadInput("has no finite loss");
  if (!step.has_grad_norm() || !std::isfinite(step.grad_norm())) {
    return BadInput("has no finite grad_norm");
  }
  for (const Metric& metric : step.validation()) {
    if (metric.name().empty() || !metric.has_value() || !std::isfinite(metric.value())) {
      return BadInput("has a validation metric without a name or a finite value");
    }
  }
  if (step.has_state() && !IsSha256(step.state())) return BadInput("has a state that is no digest");
  return absl::OkStatus();
}

// The parser reads a float by way of a double, and a rare shortest form does not survive that.
std::string FloatText(float number) {
  const std::string text = ShortestText(number);
  double read = 0;
  const bool exact = absl::SimpleAtod(text, &read) && static_cast<float>(read) == number;
  return exact ? text : ShortestText(double{number});
}

std::string StepLine(const StepRecord& step) {
  std::string line =
      absl::StrCat("  step { number: ", step.number(), " loss: ", FloatText(step.loss()),
                   " grad_norm: ", FloatText(step.grad_norm()));
  if (step.has_mean_loss()) absl::StrAppend(&line, " mean_loss: ", ShortestText(step.mean_loss()));
  for (const Metric& metric : step.validation()) {
    absl::StrAppend(&line, " validation { name: ", ScalarText(metric.name()),
                    " value: ", ShortestText(metric.value()), " }");
  }
  if (step.has_state()) absl::StrAppend(&line, " state: \"", step.state(), "\"");
  return line + " }\n";
}

}  // namespace

double DefaultTolerance(const Experiment& spec) {
  return IsNative(spec) ? kNativeTolerance : Trace().tolerance();
}

Trace MakeTrace(const Experiment& spec, Curve curve, int64_t steps, std::string_view result,
                int64_t most_records) {
  if (curve.step_size() > most_records && !IsThin(curve)) {
    const Training& training = spec.training();
    const bool whole_epochs = !result.empty() && training.has_epochs();
    curve = Thinned(curve, whole_epochs ? steps / training.epochs() : training.steps_per_epoch());
  }
  Trace trace;
  trace.set_format(IsThin(curve) ? kThinFormat : kEveryStepFormat);
  trace.set_id(ExperimentId(spec));
  if (!result.empty()) trace.set_result(result);
  trace.set_steps(ReachesStop(spec, curve) ? LastStep(curve) : steps);
  if (trace.steps() < steps) trace.set_planned_steps(steps);
  trace.set_tolerance(DefaultTolerance(spec));
  *trace.mutable_spec() = WithDefaults(ForPublishing(spec));
  *trace.mutable_curve() = std::move(curve);
  return trace;
}

absl::Status CheckTrace(const Trace& trace) {
  if (trace.format() != kEveryStepFormat && trace.format() != kThinFormat) {
    return BadInput("a trace starts with the line `format: 1` or `format: 2`");
  }
  VERBATIM_RETURN_IF_ERROR(WithContext(CheckSpec(trace.spec()), "spec"));
  if (!trace.spec().data().has_records_sha256()) {
    return BadInput("spec: data.records_sha256 is missing");
  }
  if (const std::string id = ExperimentId(trace.spec()); id != trace.id()) {
    return BadInput("the id is not that of the spec, ", id, "; one of them was edited");
  }
  if (trace.has_result() && !IsSha256(trace.result())) {
    return BadInput("the result is not 64 lower-case hexadecimal digits");
  }
  if (!(trace.tolerance() >= 0 && trace.tolerance() < 1)) {
    return BadInput("the tolerance must be at least 0 and below 1");
  }
  if (trace.curve().step().empty()) return BadInput("the curve is empty");
  int64_t previous = 0;
  for (const StepRecord& step : trace.curve().step()) {
    if (const absl::Status status = CheckStep(step, previous, trace.format()); !status.ok()) {
      return BadInput("step ", previous + 1, " ", status.message());
    }
    previous = step.number();
  }
  if (previous != trace.steps()) {
    return BadInput("the curve has ", previous, " steps, not ", trace.steps());
  }
  if (trace.has_planned_steps() &&
      (trace.planned_steps() <= previous || trace.planned_steps() > kMaxStep ||
       !ReachesStop(trace.spec(), trace.curve()))) {
    return BadInput("planned_steps is only for a curve that stop_at has ended early");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> PrintTrace(const Trace& trace) {
  VERBATIM_RETURN_IF_ERROR(CheckTrace(trace));
  std::string text = absl::StrCat(
      "# proto-file: evidence/trace/trace.proto\n# proto-message: verbatim.Trace\n",
      IsNative(trace.spec())
          ? "# NATIVE numerics: other runs agree with this within its tolerance only.\n"
          : "",
      "\nformat: ", trace.format(), "\nid: \"", trace.id(), "\"\n");
  if (trace.has_result()) absl::StrAppend(&text, "result: \"", trace.result(), "\"\n");
  if (trace.has_planned_steps()) {
    absl::StrAppend(&text, "planned_steps: ", trace.planned_steps(), "\n");
  }
  absl::StrAppend(&text, "steps: ", trace.steps(), "\ntolerance: ", ShortestText(trace.tolerance()),
                  "\nspec {\n", PrintTextproto(trace.spec(), 1), "}\ncurve {\n");
  for (const StepRecord& step : trace.curve().step()) text += StepLine(step);
  text += "}\n";
  VERBATIM_RETURN_IF_ERROR(CheckSize(text));
  return text;
}

absl::StatusOr<Trace> ParseTrace(std::string_view text, std::string_view file_name) {
  VERBATIM_RETURN_IF_ERROR(WithContext(CheckSize(text), file_name));
  if (const int format = DeclaredFormat(text).value_or(0); format > kThinFormat) {
    return BadInput(file_name, ": format ", format, " needs a later release of Verbatim");
  }
  Trace trace;
  if (const absl::Status status = ParseTextproto(text, trace); !status.ok()) {
    return BadInput(file_name, ":", status.message());
  }
  VERBATIM_RETURN_IF_ERROR(WithContext(CheckTrace(trace), file_name));
  return trace;
}

bool LooksLikeTrace(std::string_view text) { return DeclaredFormat(text).has_value(); }

}  // namespace verbatim

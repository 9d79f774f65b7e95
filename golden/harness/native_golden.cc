#include "golden/harness/native_golden.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "absl/strings/str_format.h"
#include "base/io/file.h"
#include "base/status.h"
#include "evidence/trace/trace.h"
#include "golden/harness/fresh_run.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/textproto.h"

namespace verbatim {
namespace {

// A few variants on one machine are a small sample of what other hardware does.
constexpr float kMargin = 10;
// Variants may agree by chance, or because a GPU heeds none of them.
constexpr float kLeastSpread = 1e-5;

// Errors grow, so a step's tolerance is at least that of the steps before.
StepValues TolerancesFor(StepValues measured) {
  for (auto* values : {measured.mutable_loss(), measured.mutable_grad_norm()}) {
    float spread = kLeastSpread;
    for (float& value : *values) {
      spread = std::max(spread, value);
      value = kMargin * spread;
    }
  }
  return measured;
}

}  // namespace

StepValues ValuesOf(const Curve& curve) {
  StepValues values;
  for (const StepRecord& step : curve.step()) {
    values.add_loss(step.loss());
    values.add_grad_norm(step.grad_norm());
  }
  return values;
}

StepValues Deviations(const StepValues& recorded, const StepValues& actual) {
  const auto scaled = [](float a, float b) {
    return std::abs(b - a) / std::max(1.0F, std::abs(a));
  };
  StepValues deviations;
  for (int i = 0; i < actual.loss_size(); ++i) {
    deviations.add_loss(scaled(recorded.loss(i), actual.loss(i)));
    deviations.add_grad_norm(scaled(recorded.grad_norm(i), actual.grad_norm(i)));
  }
  return deviations;
}

void KeepLargest(const StepValues& values, StepValues& largest) {
  for (int i = 0; i < values.loss_size(); ++i) {
    if (i == largest.loss_size()) {
      largest.add_loss(0);
      largest.add_grad_norm(0);
    }
    largest.set_loss(i, std::max(largest.loss(i), values.loss(i)));
    largest.set_grad_norm(i, std::max(largest.grad_norm(i), values.grad_norm(i)));
  }
}

std::string Band::Breach(const Curve& actual) const {
  const StepValues deviations = Deviations(curve, ValuesOf(actual));
  for (int i = 0; i < actual.step_size(); ++i) {
    for (const auto& [what, deviation, most] :
         {std::tuple("loss", deviations.loss(i), tolerance.loss(i)),
          std::tuple("gradient's norm", deviations.grad_norm(i), tolerance.grad_norm(i))}) {
      if (deviation <= most) continue;
      return absl::StrFormat(
          "at step %d the %s deviates from %s by %.2g, and the tolerance is %.2g", i + 1, what,
          name, deviation, most);
    }
  }
  return "";
}

std::vector<Band> BandsOf(const NativeGolden& golden, const Trace& portable,
                          std::string_view hardware) {
  StepValues from_portable;
  for (const HardwareGolden& profile : golden.profile())
    KeepLargest(profile.from_portable(), from_portable);
  std::vector<Band> bands = {
      {"the portable curve", ValuesOf(portable.curve()), TolerancesFor(from_portable)}};
  for (const HardwareGolden& profile : golden.profile()) {
    if (profile.hardware() != hardware) continue;
    bands.push_back({"this hardware's curve", profile.curve(), TolerancesFor(profile.spread())});
  }
  return bands;
}

std::string NativeId(Experiment spec) {
  spec.set_numerics(Experiment::NATIVE);
  return ExperimentId(spec);
}

absl::StatusOr<NativeGolden> ReadNativeGolden(const std::string& path, const Trace& portable) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxTraceBytes));
  NativeGolden golden;
  if (const absl::Status status = ParseTextproto(text, golden); !status.ok()) {
    return BadInput(path, ":", status.message());
  }
  const auto is_whole = [&](const HardwareGolden& profile) {
    return std::ranges::all_of(
        std::array{&profile.curve(), &profile.spread(), &profile.from_portable()},
        [&](const StepValues* values) {
          return values->loss_size() == portable.steps() &&
                 values->grad_norm_size() == portable.steps();
        });
  };
  if (golden.format() != 1 || golden.id() != NativeId(portable.spec()) ||
      golden.profile().empty() || !std::ranges::all_of(golden.profile(), is_whole)) {
    return BadInput(path,
                    " lacks format 1, or the id and the steps of its portable golden; remove ",
                    "it and run ./bazel run //golden:record_native -- ", portable.spec().name());
  }
  return golden;
}

absl::Status WriteNativeGolden(const std::string& path, const NativeGolden& golden) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  if (!printer.PrintToString(golden, &text)) return absl::InternalError("cannot print " + path);
  return WriteFile(path,
                   "# proto-file: golden/harness/native_golden.proto\n"
                   "# proto-message: verbatim.NativeGolden\n\n" +
                       text);
}

absl::StatusOr<Device> DeviceOfGoldens() {
  const char* wanted = std::getenv("VERBATIM_DEVICE");
  return ChooseDevice(wanted == nullptr ? "cpu" : wanted);
}

absl::StatusOr<Curve> TrainNatively(Experiment spec, const std::string& device, int64_t steps,
                                    const Band* band) {
  spec.set_numerics(Experiment::NATIVE);
  VERBATIM_ASSIGN_OR_RETURN(const FreshRun run, FreshRun::Start(spec, device));
  Trainer& trainer = *run.trainer;
  while (trainer.steps_done() < steps &&
         (band == nullptr || band->Breach(trainer.curve()).empty())) {
    if (trainer.finished()) return BadInput("the run ends before step ", steps);
    VERBATIM_RETURN_IF_ERROR(trainer.Step({}));
  }
  return trainer.curve();
}

}  // namespace verbatim

// Every model under NATIVE numerics. A wrong initial weight, example or random draw would move the
// first steps far more than rounding does.
#include <cmath>
#include <cstdint>
#include <string>

#include "golden/harness/fresh_run.h"
#include "golden/harness/native_golden.h"
#include "gtest/gtest.h"
#include "numerics/runtime.h"
#include "numerics/torch/simulated_gpu.h"

namespace verbatim {
namespace {

constexpr int kSteps = 3;

StepValues Tolerance() {
  StepValues tolerance;
  for (const float most : {1e-4F, 1e-2F, 5e-2F}) tolerance.add_loss(most);
  for (const float most : {1e-2F, 0.2F, 0.5F}) tolerance.add_grad_norm(most);
  return tolerance;
}

class NativeMini : public testing::TestWithParam<std::string> {
 protected:
  NativeMini() { numerics::SetThreads(2); }

  // A few steps that end with a validation, at the rates of the whole run.
  Curve Train(const std::string& device, bool bfloat16 = false) const {
    Experiment spec = spec_;
    spec.set_bfloat16(bfloat16);
    return TrainNatively(spec, device, kSteps).value();
  }

  Curve TrainPortably() const {
    const FreshRun run = FreshRun::Start(spec_).value();
    for (int i = 0; i < kSteps; ++i) EXPECT_EQ(run.trainer->Step({}), absl::OkStatus());
    return run.trainer->curve();
  }

  static Experiment ValidatingEarly() {
    Experiment spec = BuiltInSpec(GetParam()).value();
    spec.mutable_validation()->set_every_steps(kSteps);
    return spec;
  }

  const Experiment spec_ = ValidatingEarly();
  const Band band_ = {"the portable curve", ValuesOf(TrainPortably()), Tolerance()};
};

TEST_P(NativeMini, StartsAsThePortableRunDoesAndRepeats) {
  const Curve curve = Train("cpu");
  RecordProperty("deviations", Deviations(band_.curve, ValuesOf(curve)).ShortDebugString());
  EXPECT_EQ(band_.Breach(curve), "");
  EXPECT_EQ(Train("cpu").SerializeAsString(), curve.SerializeAsString());
}

TEST_P(NativeMini, TrainsAndValidatesOnADevice) {
  const int64_t ops_before = numerics::OpsOnSimulatedGpu();
  const Curve curve = Train(numerics::SimulatedGpu());
  EXPECT_GT(numerics::OpsOnSimulatedGpu(), ops_before);
  EXPECT_EQ(band_.Breach(curve), "");
  const double loss = Train("cpu").step(kSteps - 1).validation(0).value();
  EXPECT_NEAR(curve.step(kSteps - 1).validation(0).value(), loss, 0.01 * std::abs(loss));
}

TEST_P(NativeMini, Bfloat16RoundsMoreCoarsely) {
  const StepRecord coarse = Train("cpu", /*bfloat16=*/true).step(0);
  const StepRecord fine = Train("cpu").step(0);
  EXPECT_NE(coarse.state(), fine.state());
  EXPECT_NEAR(coarse.loss(), fine.loss(), 0.03 * std::abs(fine.loss()));
}

TEST(AfterANativeRun, PortableBitsAreAsRecorded) {
  for (const std::string name : {"quickstart_mini", "resnet18_mini"}) {
    const Experiment spec = BuiltInSpec(name).value();
    ASSERT_EQ(TrainNatively(spec, "cpu", 1).status(), absl::OkStatus());
    EXPECT_EQ(CheckAgainst(spec, ReadGolden("golden/" + name + ".textproto").value()),
              absl::OkStatus());
  }
}

INSTANTIATE_TEST_SUITE_P(Every, NativeMini, testing::ValuesIn(MiniNames()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace verbatim

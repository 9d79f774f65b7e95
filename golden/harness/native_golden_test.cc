// The test behind //golden:NAME_native. One experiment is linked in.
#include "golden/harness/native_golden.h"

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "golden/harness/fresh_run.h"
#include "gtest/gtest.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {
namespace {

class Native : public testing::Test {
 protected:
  const std::string name_ = BuiltIn().experiments.begin()->first;
  const Experiment spec_ = BuiltInSpec(name_).value();
  const Device device_ = DeviceOfGoldens().value();
  const Trace portable_ = ReadGolden("golden/" + name_ + ".textproto").value();
  const std::vector<Band> bands_ =
      BandsOf(ReadNativeGolden("golden/native/" + name_ + ".textproto", portable_).value(),
              portable_, HardwareProfile(device_));
};

TEST_F(Native, StaysWithinTolerance) {
  absl::PrintF(
      "%s: %s\n", HardwareProfile(device_),
      bands_.size() > 1 ? "on record" : "not on record, so the portable curve alone serves");
  const Curve curve = TrainNatively(spec_, device_.Name(), portable_.steps()).value();
  for (const Band& band : bands_) EXPECT_EQ(band.Breach(curve), "");
  // Else the stock kernels have not run.
  EXPECT_NE(curve.step(0).state(), portable_.curve().step(0).state());
}

TEST_F(Native, TenPercentOfLearningRateFallsOutside) {
  const Band& band = bands_.front();
  for (const double factor : {0.9, 1.1}) {
    Experiment changed = spec_;
    changed.mutable_optimizer()->set_learning_rate(spec_.optimizer().learning_rate() * factor);
    const std::string breach =
        band.Breach(TrainNatively(changed, device_.Name(), portable_.steps(), &band).value());
    EXPECT_NE(breach, "") << factor;
    absl::PrintF("At %g times the rate, %s\n", factor, breach);
  }
}

}  // namespace
}  // namespace verbatim

#include "pipeline/run/device.h"

#include <cstdlib>
#include <set>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/cuda/testing/fake_driver.h"
#include "numerics/runtime.h"

namespace verbatim {
namespace {

using ::testing::HasSubstr;

absl::StatusOr<Device> Choose(const char* wanted, const char* gpus, int local_rank = 0) {
  setenv("FAKE_GPUS", gpus, 1);
  return ChooseDevice(wanted, local_rank);
}

TEST(Gpus, AreListedWithoutStartingTheDriverHere) {
  EXPECT_EQ(Choose("cuda:1", "2")->Model(), "Fake 1");
  EXPECT_FALSE(numerics::cuda::UseOfFakeGpu().started);
}

TEST(Gpus, ADriverThatCrashesIsNamed) {
  EXPECT_THAT(Choose("cuda", "-1").status().message(), HasSubstr("driver: its process died"));
}

TEST(Device, RanksTakeTheGpusInTurn) {
  EXPECT_EQ(Choose("cuda", "2", 0)->Name(), "cuda:0");
  EXPECT_EQ(Choose("cuda", "2", 1)->Name(), "cuda:1");
  EXPECT_EQ(Choose("auto", "2", 2)->Name(), "cuda:0");
  EXPECT_EQ(Choose("cuda:1", "2", 2)->Name(), "cuda:1");
  EXPECT_EQ(Choose("cpu", "2", 1)->Name(), "cpu");
}

TEST(Device, OnlyAutoMakesDoWithTheCpu) {
  EXPECT_EQ(Choose("auto", "0")->Name(), "cpu");
  EXPECT_FALSE(Choose("auto", "1")->demanded);
  EXPECT_TRUE(Choose("cuda", "1")->demanded);
  EXPECT_THAT(Choose("cuda", "0").status().message(), HasSubstr("cuInit with CUDA error 100"));
  EXPECT_THAT(Choose("cuda:2", "2").status().message(), HasSubstr("the last GPU is cuda:1"));
  for (const char* wanted : {"", "gpu", "cuda:", "cuda:-1", "cuda:+0", "cuda:99999999999"}) {
    EXPECT_THAT(Choose(wanted, "2").status().message(), HasSubstr("takes cpu, cuda")) << wanted;
  }
}

TEST(Device, WhateverMovesBitsIsInTheHardware) {
  const Device gpu = Choose("cuda", "2").value();
  std::set<std::string> seen = {HardwareInUse({}, 1), HardwareInUse(gpu, 1), HardwareInUse(gpu, 2),
                                HardwareInUse(Choose("cuda:1", "2").value(), 1)};
  const std::string profile = HardwareProfile({});
  numerics::SetThreads(numerics::Threads() + 1);
  seen.insert(HardwareInUse({}, 1));
  setenv("MKL_CBWR", "COMPATIBLE", 1);
  seen.insert(HardwareInUse({}, 1));
  EXPECT_EQ(seen.size(), 6);
  EXPECT_EQ(HardwareProfile({}), profile);
}

}  // namespace
}  // namespace verbatim

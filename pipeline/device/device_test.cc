#include "pipeline/device/device.h"

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/runtime.h"
#include "pipeline/device/gpus.h"

// As much of NVIDIA's driver as ListGpus() calls. FAKE_GPUS is the number of GPUs.
namespace {

constexpr int kNotInitialized = 3;
constexpr int kNoDevice = 100;
constexpr int kFirstHandle = 10;

int started_gpus = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) {
  const char* text = std::getenv("FAKE_GPUS");
  if (text == nullptr) std::abort();
  started_gpus = static_cast<int>(std::strtol(text, nullptr, 10));
  return started_gpus > 0 ? 0 : kNoDevice;
}

int cuDeviceGetCount(int* out) {
  *out = started_gpus;
  return started_gpus > 0 ? 0 : kNotInitialized;
}

int cuDeviceGet(int* handle, int number) {
  *handle = kFirstHandle + number;
  return 0;
}

int cuDeviceGetName(char* name, int size, int handle) {
  return std::snprintf(name, size, "Fake %d", handle - kFirstHandle) > 0 ? 0 : 1;
}
}
// NOLINTEND(readability-identifier-naming)

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kDriver = "";  // This program.

absl::StatusOr<Device> Choose(const char* wanted, const char* gpus, int local_rank = 0) {
  setenv("FAKE_GPUS", gpus, 1);
  return ChooseDevice(wanted, local_rank, [] { return ListGpus(kDriver); });
}

TEST(Gpus, AreListedWithoutStartingTheDriverHere) {
  EXPECT_THAT(Choose("cuda", "2")->gpus, ElementsAre("Fake 0", "Fake 1"));
  EXPECT_EQ(started_gpus, 0);
}

TEST(Gpus, ADriverThatIsMissingOrCrashesIsNamed) {
  EXPECT_THAT(ListGpus("./none.so").status().message(), HasSubstr("driver is not installed"));
  unsetenv("FAKE_GPUS");
  EXPECT_THAT(ListGpus(kDriver).status().message(), HasSubstr("driver: its process died"));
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

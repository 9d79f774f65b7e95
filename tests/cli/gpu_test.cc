// --device cuda for PORTABLE specs, on the fake driver.
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

const std::string kTiny = " tiny.textproto --set training.shards=2 ";
const std::string kRun = "verbatim run" + kTiny + "--json ";

class GpuTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    setenv("LD_LIBRARY_PATH", Runfile("numerics/cuda/testing").c_str(), 1);
    result_ = Field(Shell(kRun + "--store plain").out, "result");
  }

  static std::string Runfile(const char* path) {
    return absl::StrCat(std::getenv("TEST_SRCDIR"), "/verbatim/", path);
  }

  // Of a run.
  static std::string ResultsOf(const std::string& command) {
    Shell(command + " --out out");
    return Read("out/results.json");
  }

  std::string result_;
};

TEST_F(GpuTest, GivesTheResultOfTheCpuAndSaysWhereItRan) {
  const std::string json = ResultsOf("FAKE_GPUS=2 " + kRun + "--device cuda:1 --profile");
  EXPECT_EQ(Field(json, "result"), result_);
  EXPECT_EQ(Field(json, "device"), "cuda:1");
  EXPECT_TRUE(Has(Field(json, "provenance"), R"("gpu":"Fake 1")"));
  EXPECT_EQ(Field(Shell(kRun).out, "steps_computed"), "0");
  EXPECT_TRUE(Has(Shell("verbatim show" + kTiny).out, "Fake 1"));
  EXPECT_TRUE(Has(Shell("verbatim verify" + kTiny).out, "VERIFIED"));
}

TEST_F(GpuTest, ACheckpointResumesOnTheOtherDevice) {
  Shell(kRun + "--stop_after 3");
  EXPECT_EQ(Field(Shell(kRun + "--stop_after 8 --device cuda").out, "steps_computed"), "5");
  const std::string json = Shell(kRun).out;
  EXPECT_EQ(Field(json, "steps_computed"), "4");
  EXPECT_EQ(Field(json, "result"), result_);
}

TEST_F(GpuTest, ServesEveryCommandThatComputes) {
  const auto on_both = [](const std::string& command) {
    EXPECT_EQ(Shell(command + " --device cuda").out, Shell(command + " --store plain").out);
    EXPECT_TRUE(Has(Shell("FAKE_GPU_FLUSHES=1 " + command + " --device cuda --store plain", 1).err,
                    "other bits"));
  };
  Shell("verbatim pin" + kTiny + "--pins pins --device cuda");
  EXPECT_TRUE(Has(Shell("verbatim verify" + kTiny + "--pins pins --device cuda --store new").out,
                  "VERIFIED"));
  on_both("verbatim eval" + kTiny);
  const std::string sweep = "verbatim sweep" + kTiny + "--seeds 2-3 --format csv --jobs 2 ";
  EXPECT_EQ(Shell(sweep + "--device cuda").out, Shell(sweep + "--store plain").out);
  EXPECT_TRUE(Has(Shell("verbatim show" + kTiny + "--set seed=3").out, "Fake 0"));
}

TEST_F(GpuTest, WorkersSumTheirGradientsAsOneProcessDoes) {
  EXPECT_EQ(Field(Shell("FAKE_GPUS=2 " + kRun + "--device cuda --workers 2").out, "result"),
            result_);
}

TEST_F(GpuTest, WhatCannotTrainIsRefusedWithTheRemedy) {
  const auto refusal = [](const std::string& machine, int status) {
    return Shell(machine + " " + kRun + "--device cuda", status).err;
  };
  EXPECT_TRUE(Has(refusal("FAKE_GPUS=0", 2), "see nvidia-smi"));
  EXPECT_TRUE(Has(refusal("FAKE_CUDA_VERSION=11080", 2), "CUDA 11.8; install version 525.60.13"));
  EXPECT_TRUE(Has(refusal("FAKE_CAPABILITY=7", 2), "capability 7.5, and Verbatim needs 8.0"));
  EXPECT_TRUE(Has(refusal("FAKE_GPU_FLUSHES=1", 1), "other bits than every processor"));
  EXPECT_TRUE(Has(refusal("FAKE_GPU_BYTES=100000", 1), "memory is full"));
  Write("libcuda.so.1", "This hides any real driver.");
  EXPECT_TRUE(Has(refusal("LD_LIBRARY_PATH=.", 2), "driver is not installed"));
  EXPECT_TRUE(Has(Shell(kRun + "--set numerics=NATIVE --device cuda", 2).err, "--config=cuda"));
  EXPECT_EQ(Field(ResultsOf("FAKE_CAPABILITY=7 " + kRun + "--device auto"), "device"), "cpu");
}

TEST_F(GpuTest, AGpuThatFailsLosesOnlyTheStepsSinceTheCheckpoint) {
  const std::string longer = kRun + "--epochs 40 --checkpoint_every 5 ";
  const std::string error = Shell("FAKE_GPU_LAUNCHES=9000 " + longer + "--device cuda", 1).err;
  EXPECT_TRUE(Has(error, "CUDA error 214"));
  EXPECT_TRUE(Has(error, "is kept"));
  const std::string json = Shell(longer).out;
  EXPECT_NE(Field(json, "steps_computed"), "240");
  EXPECT_EQ(Field(json, "result"), Field(Shell(longer + "--store plain").out, "result"));
}

TEST_F(GpuTest, AModelWithGradientsOfItsOwnSaysThatItStaysOnTheCpu) {
  const Finished run = Shell("verbatim run hmda_drr_mini --device cuda --out out");
  EXPECT_TRUE(Has(run.err, "trains on the CPU and not on cuda:0"));
  EXPECT_EQ(Field(Read("out/results.json"), "device"), "cpu");
}

}  // namespace
}  // namespace verbatim

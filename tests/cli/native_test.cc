// NATIVE numerics: the cache, the ledger, the evidence and --device.

#include <string>

#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class NativeTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Write("native.textproto", std::string(kTinySpec) + "numerics: NATIVE\n");
  }

  // With the kernels of another processor, which give other bits.
  static Finished Elsewhere(const std::string& command, int expected_status = 0) {
    return Shell("ATEN_CPU_CAPABILITY=default " + command, expected_status);
  }
};

TEST_F(NativeTest, TheCacheKnowsTheHardwareAndTheLedgerAllowsManyResults) {
  const std::string run = "verbatim run native.textproto --json --threads ";
  const std::string first = Shell(run + "1").out;
  EXPECT_EQ(Field(first, "numerics"), "NATIVE");
  EXPECT_NE(Field(first, "id"), Shell("verbatim id tiny.textproto").Lines().at(0));
  EXPECT_EQ(Field(Shell(run + "1 --device cpu").out, "steps_computed"), "0");
  EXPECT_EQ(Field(Shell(run + "2").out, "steps_computed"), "12");
  const std::string other = Elsewhere(run + "1").out;
  EXPECT_EQ(Field(other, "id"), Field(first, "id"));
  ASSERT_NE(Field(other, "result"), Field(first, "result"));
  Shell("verbatim store check");
  for (const std::string& json : {first, other}) {
    Shell("verbatim run tiny.textproto --set start_from.result=" + Field(json, "result"));
  }
}

TEST_F(NativeTest, OnOneMachineResumesAndWorkersKeepTheBits) {
  const std::string run =
      "verbatim run native.textproto --json --threads 1 --set training.shards=2";
  const std::string result = Field(Shell(run + " --store whole").out, "result");
  Shell(run + " --stop_after 5");
  const std::string resumed = Shell(run + " --workers 2").out;
  EXPECT_EQ(Field(resumed, "resumed_from"), "5");
  EXPECT_EQ(Field(resumed, "result"), result);
}

TEST_F(NativeTest, APinHoldsWithinItsTolerance) {
  const Finished pinned = Shell("verbatim pin native.textproto --pins pins --tolerance 0.01");
  EXPECT_TRUE(Has(pinned.err, "within a tolerance only: 0.01"));
  const std::string path = pinned.Lines().at(0);
  const std::string pin = Read(path);
  const std::string verdict = Elsewhere("verbatim verify --json " + path).out;
  EXPECT_EQ(Field(verdict, "verdict"), "within_tolerance");
  EXPECT_EQ(Field(verdict, "tolerance"), "0.01");
  EXPECT_EQ(Field(verdict, "steps_computed"), "12");
  EXPECT_TRUE(Has(Elsewhere("verbatim verify --tolerance 0 " + path, 1).out, "NOT REPRODUCED"));
  EXPECT_TRUE(
      Has(Elsewhere("verbatim verify --steps 3 " + path).out, "PARTIAL: the first 3 of 12"));
  EXPECT_TRUE(
      Has(Elsewhere("verbatim run native.textproto --pins pins").out, "within the tolerance"));
  EXPECT_TRUE(Has(Elsewhere("verbatim pin native.textproto --pins pins").err, "Already pinned"));
  EXPECT_EQ(Read(path), pin);

  Write(path, Edited(pin, "number: 7 loss: ", "number: 7 loss: 1"));
  EXPECT_EQ(Field(Shell("verbatim verify --json " + path, 1).out, "first_difference"), "7");
  EXPECT_TRUE(Has(Shell("verbatim run native.textproto --pins pins", 1).err, "At step 7"));
  EXPECT_TRUE(Has(Shell("verbatim pin native.textproto --pins pins", 1).err, "append-only"));
}

TEST_F(NativeTest, ACitationNamesTheBundleThatChecksIt) {
  EXPECT_TRUE(Has(Shell("verbatim verify native.textproto --result " + std::string(64, 'a'), 1).err,
                  "a hash cannot check it"));
  Shell("verbatim run native.textproto");
  Elsewhere("verbatim run native.textproto");
  const std::string cite = "verbatim cite native.textproto --force --format ";
  for (const char* format : {"bibtex", "latex", "sentence"}) {
    const std::string text = Shell(cite + format).out;
    EXPECT_TRUE(Has(text, "within a tolerance only"));
    EXPECT_FALSE(Has(text, "bit for bit"));
  }
  const std::string command = Field(Shell(cite + "json").out, "command");
  EXPECT_TRUE(Has(Shell("verbatim export native.textproto").err, "within a tolerance only"));
  EXPECT_TRUE(Shell(command + " --store empty").out.starts_with("WITHIN TOLERANCE"));
}

TEST_F(NativeTest, ASweepIsVerifiedWithinTolerance) {
  const std::string design = " tiny.textproto --seeds 1 --grid numerics=PORTABLE,NATIVE";
  Shell("verbatim sweep" + design);
  const std::string verify = "verbatim verify " + Shell("verbatim export" + design).Lines().at(0);
  EXPECT_TRUE(Elsewhere(verify).out.starts_with("WITHIN TOLERANCE: all 2 runs"));
  EXPECT_TRUE(Has(Elsewhere(verify + " --tolerance 0", 1).out, "NOT REPRODUCED: 1 of 2"));
  EXPECT_TRUE(Has(Shell("verbatim cite --force" + design).out, "within a tolerance only"));
}

TEST_F(NativeTest, WhatCannotBeHadIsRefused) {
  EXPECT_TRUE(
      Has(Shell("verbatim run native.textproto --device cuda:99", 2).err, "--device cuda:99: "));
  EXPECT_TRUE(Has(Shell("verbatim run native.textproto --device tpu", 2).err, "takes cpu, cuda"));
  EXPECT_TRUE(Has(Shell("verbatim pin tiny.textproto --pins pins --tolerance 0.1", 2).err,
                  "is for NATIVE"));
  EXPECT_TRUE(Has(Shell("verbatim run native.textproto --set fused_attention_dropout=true", 2).err,
                  "cannot go with numerics: NATIVE"));
  Write("half.textproto", std::string(kTinySpec) + "bfloat16: true\n");
  EXPECT_TRUE(Has(Shell("verbatim run half.textproto", 2).err,
                  "half.textproto:6:1: bfloat16 needs numerics: NATIVE"));
  Shell("verbatim run half.textproto --set numerics=NATIVE --device auto");
  Shell("verbatim sample half.textproto --set numerics=NATIVE --tokens 5");
}

}  // namespace
}  // namespace verbatim

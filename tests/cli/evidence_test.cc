// pin, verify, export, show, diff and cite.

#include <csignal>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

using EvidenceTest = ProgramTest;

TEST_F(EvidenceTest, VerifyFailsWithNothingToCompare) {
  EXPECT_TRUE(Has(Shell("verbatim verify tiny.textproto", 1).err, "nothing to compare"));
  const Finished wrong =
      Shell("verbatim verify tiny.textproto --result " + std::string(64, 'a'), 1);
  EXPECT_TRUE(Has(wrong.out, "NOT REPRODUCED"));
  EXPECT_TRUE(Has(wrong.err, "The result is "));
}

TEST_F(EvidenceTest, PinOutlivesItsSpecAndVerifyUsesNoCache) {
  const std::string path = Shell("verbatim pin tiny.textproto --pins pins").Lines().at(0);
  ASSERT_TRUE(path.starts_with("pins/tiny-")) << path;
  const std::string id = path.substr(10, 12);
  const std::string whole = Shell("rm tiny.textproto; verbatim verify --json " + path).out;
  EXPECT_EQ(Field(whole, "verdict"), "verified");
  EXPECT_EQ(Field(whole, "steps_computed"), "12");
  EXPECT_TRUE(Field(whole, "id").starts_with(id));
  EXPECT_TRUE(Has(Shell("verbatim verify --pins pins --store empty --steps 3 " + id).out,
                  "PARTIAL: the first 3 of 12 steps"));
}

TEST_F(EvidenceTest, OtherBitsFailAtTheirStepAndAreNeverPinnedOver) {
  const std::string path = Shell("verbatim pin tiny.textproto --pins pins").Lines().at(0);
  const std::string pin = Read(path);
  Write(path, Edited(pin, "number: 7 loss: ", "number: 7 loss: 1"));
  const Finished failed = Shell("verbatim verify tiny.textproto --pins pins --json", 1);
  EXPECT_EQ(Field(failed.out, "first_difference"), "7");
  EXPECT_TRUE(Has(failed.err, "First difference at step 7: loss is "));
  EXPECT_FALSE(Has(failed.err, "epoch 2/2"));
  EXPECT_TRUE(Has(Shell("verbatim pin tiny.textproto --pins pins", 1).err, "append-only"));
  EXPECT_TRUE(Has(Read(path), "number: 7 loss: 1"));

  // A state at a step where training records none of its own accord.
  Write(path, Edited(pin, "number: 3 ", "number: 3 state: '" + std::string(64, '0') + "' "));
  EXPECT_TRUE(Has(Shell("verbatim verify " + path, 1).err, "step 3: state is "));

  Write(path, Edited(pin, "result: \"", "result: '" + std::string(64, '0') + "' # "));
  EXPECT_TRUE(Has(Shell("verbatim verify " + path, 1).err, "The result is "));
  EXPECT_TRUE(Has(Shell("verbatim run tiny.textproto --pins pins", 1).err, "NOT REPRODUCED"));
}

TEST_F(EvidenceTest, VerifyResumes) {
  // Far longer than the test waits, and with a result that it never reaches.
  const std::string verify =
      "exec verbatim verify tiny.textproto --epochs 100000 --result " + std::string(64, 'a');
  for (const char* start : {"training steps 1 to", "resuming with steps"}) {
    const pid_t process = Start(verify);
    AwaitStderr(process, "This will take about");
    kill(process, SIGINT);
    const Finished stopped = Wait(process);
    EXPECT_EQ(stopped.status, 1);
    EXPECT_EQ(stopped.out, "");
    EXPECT_TRUE(Has(stopped.err, start));
  }
}

TEST_F(EvidenceTest, BundleServesAnotherMachine) {
  const std::string run = Shell("verbatim run tiny.textproto --json --keep_every 4").out;
  Shell("verbatim export tiny.textproto --checkpoints --out run.tar && rm -r store tiny.textproto");
  Shell("mkdir x && cd x && tar xf ../run.tar && sha256sum -c SHA256SUMS manifest.sha256");

  const std::string shown = Shell("verbatim show run.tar --json").out;
  for (const char* key : {"id", "result", "state", "n_params", "final_train_loss"}) {
    EXPECT_EQ(Field(shown, key), Field(run, key));
  }
  EXPECT_EQ(Field(shown, "checkpoints"), "[4,8,12]");
  const std::string verified = Shell("verbatim verify run.tar --json").out;
  EXPECT_EQ(Field(verified, "steps_computed"), "12");
  EXPECT_EQ(Field(verified, "result"), Field(run, "result"));
  EXPECT_TRUE(Has(Shell("verbatim diff run.tar x/spec.textproto").out, "results are the same"));

  // The rate first differs in the second epoch, and so the loss in that epoch's second step.
  const std::string change = " --set optimizer.schedule=COSINE_BY_EPOCH";
  Shell("verbatim run run.tar --keep_every 4" + change);
  const std::string diff = Shell("verbatim diff run.tar run.tar" + change, 1).out;
  EXPECT_TRUE(Has(diff, "optimizer.schedule  yes        CONSTANT  COSINE_BY_EPOCH"));
  EXPECT_TRUE(Has(diff, "First difference at step 8"));
  EXPECT_TRUE(Has(diff, "Tensors at the checkpoint of step 8:\n"));

  Shell("cd x && tar cf ../escape.tar -P --transform 's,^metrics,../../&,' VERSION metrics.csv");
  EXPECT_TRUE(Has(Shell("verbatim show escape.tar", 2).err, "../../metrics.csv does not belong"));
  Write("flipped.tar", Edited(Read("run.tar"), "step,epoch", "step;epoch"));
  EXPECT_TRUE(
      Has(Shell("verbatim verify flipped.tar", 2).err, "metrics.csv does not have the hash"));
}

TEST_F(EvidenceTest, TheCitationOfARunThatStartsFromOthersHoldsOnAnEmptyStore) {
  std::string from;
  for (int parents = 0; parents < 2; ++parents) {
    const Finished parent = Shell(absl::StrCat("verbatim run tiny.textproto --json", from));
    from = absl::StrCat(" --set start_from.result=", Field(parent.out, "result"));
  }
  const std::string id = Field(Shell("verbatim run tiny.textproto --json" + from).out, "id");
  const Finished cited = Shell("verbatim cite tiny.textproto --force --json" + from);
  EXPECT_TRUE(Has(cited.err, "verbatim export " + id));
  Shell("verbatim export " + id + " && rm -r store tiny.textproto");
  EXPECT_TRUE(Has(Shell(Field(cited.out, "command")).out, "VERIFIED"));

  Shell("mkdir x && tar xf tiny-*.tar -C x");
  Write("x/parent-2.textproto", Edited(Read("x/parent-2.textproto"), "\nseed: 1", "\nseed: 2"));
  Shell(kRepack);
  EXPECT_TRUE(Has(Shell("verbatim verify run.tar --store empty", 1).err, "NOT REPRODUCED"));
}

TEST_F(EvidenceTest, CitesCommittedCodeWithACommandThatWorks) {
  const std::string change = " --set 'description=it is $(false) & 100%' --set seed=7";
  const std::string result =
      Field(Shell("verbatim run tiny.textproto --json" + change).out, "result");
  const std::string citation = Shell("verbatim cite tiny.textproto --force --json" + change).out;
  EXPECT_EQ(Field(citation, "result"), result);
  EXPECT_TRUE(Has(Shell(Field(citation, "command") + " --store empty").out, "VERIFIED"));

  // Whether this program was built from a clean tree varies, so the provenance is written here.
  Shell("verbatim export tiny.textproto --out run.tar" + change +
        " && mkdir x && tar xf run.tar -C x");
  const std::string run = Read("x/run.textproto");
  const std::string pack = kRepack + " && verbatim cite run.tar --store none";
  const auto write_provenance = [&](const char* dirty) {
    Write("x/run.textproto", absl::StrCat(run.substr(0, run.find("provenance {")),
                                          "provenance { commit: 'c0ffee' dirty: ", dirty, " }"));
  };
  write_provenance("true");
  EXPECT_TRUE(Has(Shell(pack, 1).err, "uncommitted code"));
  write_provenance("false");
  EXPECT_TRUE(Has(Shell(pack).out, "commit \\texttt{c0ffee};"));
}

}  // namespace
}  // namespace verbatim

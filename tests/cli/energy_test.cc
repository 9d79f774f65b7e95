// Energy, power limits and budgets on a fake machine, and the other ways to stop or share a run.

#include <sys/types.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pipeline/energy/fake_machine.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

std::string OneLine(std::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

using energy::FakeMachine;
using testing::ElementsAre;

const std::string kRun = "verbatim run tiny.textproto --epochs 3 --set training.shards=4 ";
const std::string kJson = kRun + "--json ";
const std::string kPower = "--power_goal cost --power_warmup 0 --power_measure 2 ";

class EnergyTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    setenv("LD_LIBRARY_PATH", FakeMachine::LibraryDirectory().c_str(), 1);
    setenv("VERBATIM_POWERCAP_DIR", machine_.powercap().c_str(), 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    machine_.AddGpu();
  }

  static std::string PlainResult() {
    return Field(Shell("CUDA_VISIBLE_DEVICES= " + kJson + "--store plain").out, "result");
  }

  static int Count(const std::string& text, const std::string& words) {
    int count = 0;
    for (size_t at = 0; (at = text.find(words, at)) != std::string::npos; ++at) ++count;
    return count;
  }

  FakeMachine machine_;
};

TEST_F(EnergyTest, WithoutCountersItIsUnavailableWithTheReason) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_TRUE(Has(Shell(kRun + "--out out").out, "unavailable: no RAPL counters in "));
  const std::string results = Read("out/results.json");
  EXPECT_EQ(Field(results, "energy_j"), "null");
  EXPECT_EQ(Field(results, "epoch_energies"), "[null,null,null]");
  EXPECT_TRUE(Has(Field(results, "energy_unavailable"), "no GPU in CUDA_VISIBLE_DEVICES"));
  Shell(Edited(kRun, "run", "report") + "--tokens 0 --out page.html");
  EXPECT_TRUE(Has(Read("page.html"), "Energy is unavailable: no RAPL"));
  EXPECT_TRUE(Has(Shell(kRun + "--rerun --max_energy 1kWh", 2).err, "use --max_time"));
  EXPECT_TRUE(Has(Shell(kRun + "--rerun " + kPower, 2).err, "needs NVIDIA GPUs"));
}

TEST_F(EnergyTest, ItIsReportedForRunEpochAndPhaseAndChangesNoHash) {
  machine_.AddZone("0", "package-0");
  Shell(kRun + "--stop_after 8");
  const std::string summary = Shell(kRun + "--profile --out out").out;
  EXPECT_TRUE(Has(summary, "J (CPU did not advance, GPU "));
  EXPECT_TRUE(Has(summary, "Energy\n"));
  const std::string results = Read("out/results.json");
  EXPECT_EQ(Field(results, "result"), PlainResult());
  double sum = 0;
  std::string epochs = Field(results, "epoch_energies");
  for (int i = 0; i < 3; ++i) {
    size_t length = 0;
    sum += std::stod(epochs.substr(1), &length);
    epochs.erase(0, length + 1);
  }
  EXPECT_NEAR(std::stod(Field(results, "energy_j")), sum, 1e-9);
  EXPECT_TRUE(Has(OneLine(results), R"("name": "gpu0", "kind": "gpu", "rank": 0, "steps": 18,)"));
  EXPECT_TRUE(Has(OneLine(results), R"("kind": "cpu", "rank": 0, "steps": 18, "energy_j": null)"));

  Shell(Edited(kRun, "run", "export") + "--out run.tar");
  EXPECT_EQ(Field(Shell("verbatim show run.tar --json").out, "energy_j"),
            Field(results, "energy_j"));
  Shell("verbatim report run.tar --tokens 0 --out page.html");
  EXPECT_TRUE(Has(Read("page.html"), ">GPU</th>"));
  EXPECT_EQ(Count(Read("page.html"), ">Forward-backward</th>"), 2);
}

TEST_F(EnergyTest, EachDeviceCountsOnceHoweverManyRanksSeeIt) {
  machine_.AddGpu();
  machine_.AddZone("0", "package-0");
  Shell(kRun + "--workers 2 --out out");
  EXPECT_EQ(Count(Read("out/results.json"), R"("kind": )"), 3);

  const auto job = [&](const char* second_rank, const std::string& flags) {
    const std::string rank = kRun + "--rerun --out out " + flags;
    return absl::StrCat("UCX_TLS=self,posix ", std::getenv("MPIEXEC"),
                        " -iface lo -hosts localhost", " -n 1 env CUDA_VISIBLE_DEVICES=0 ", rank,
                        " : -n 1 env ", second_rank, " ", rank);
  };
  Shell(job("CUDA_VISIBLE_DEVICES=0,1", ""));
  EXPECT_EQ(Count(Read("out/results.json"), R"("kind": )"), 3);
  EXPECT_TRUE(
      Has(OneLine(Read("out/results.json")), R"("name": "gpu1", "kind": "gpu", "rank": 1)"));
  EXPECT_TRUE(Has(Shell(job("CUDA_VISIBLE_DEVICES=1", kPower), 2).err, "other ranks have more"));
  EXPECT_TRUE(Has(Shell(job("CUDA_VISIBLE_DEVICES= VERBATIM_POWERCAP_DIR=none", "")).out,
                  "unavailable: rank 1: no RAPL"));

  Shell("verbatim sweep tiny.textproto --seeds 1,2 --jobs 2");
  EXPECT_TRUE(Has(Shell("verbatim show tiny.textproto").out, "--jobs share the counters"));
}

TEST_F(EnergyTest, AProfileIsWrittenAndReadAndChangesNoHash) {
  const std::string command =
      kJson + kPower + "--power_limits 200,100 --power_profile p.json --rerun";
  const std::string first = Shell(command).out;
  EXPECT_EQ(Field(first, "result"), PlainResult());
  EXPECT_EQ(Count(Read("p.json"), R"("power_limit")"), 2);
  const int chosen = std::stoi(Field(first, "power_limit_w"));
  EXPECT_THAT(machine_.Limits(), ElementsAre(180, 200, 200, 100, chosen, 180));

  Write("p.json", R"({"measurements": [{"power_limit": 200, "energy": 900, "time": 1},
                                       {"power_limit": 100, "energy": 500, "time": 2}]})");
  EXPECT_EQ(Field(Shell(command).out, "power_limit_w"), "100");
  EXPECT_EQ(Field(Shell(command + " --eta 0.1").out, "power_limit_w"), "200");
  Write("p.json", R"({"measurements": [{"power_limit": 200}]})");
  EXPECT_TRUE(Has(Shell(command, 2).err, "p.json: measurement 1: \"energy\" must be"));
}

TEST_F(EnergyTest, TheLimitComesBackAfterAnErrorAndAnySignal) {
  const std::string command =
      "exec verbatim run tiny.textproto --power_goal time --power_limits 125 --rerun ";
  Shell(command + "--set optimizer.learning_rate=1e30", 1);
  EXPECT_THAT(machine_.Limits(), ElementsAre(180, 125, 180));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    SCOPED_TRACE(signal);
    // Where a signal is ignored, a child inherits that.
    (void)std::signal(signal, SIG_DFL);
    const pid_t run = Start(command + "--epochs 100000");
    AwaitStderr(run, "epoch 1/");
    EXPECT_EQ(machine_.Limits().back(), 125);
    kill(run, signal);
    EXPECT_EQ(Wait(run).status, signal == SIGKILL ? -1 : 1);
    // The guard holds the lock until it is done.
    Shell("flock \"$XDG_CACHE_HOME/verbatim/gpus/GPU-0abc.lock\" true");
    EXPECT_EQ(machine_.Limits().back(), 180);
  }
  machine_.SetGpu(0, "denied", "");
  EXPECT_TRUE(Has(Shell(command, 1).err, "it takes root"));
}

TEST_F(EnergyTest, EachBudgetStopsARunThatResumesToTheSameResult) {
  const std::string result = PlainResult();
  for (const std::string budget : {"time", "energy", "cost"}) {
    const std::string command = absl::StrCat(kJson, "--store ", budget, " --max_", budget);
    const std::string stopped = Shell(command + " 1e-9").out;
    EXPECT_EQ(Field(stopped, "steps_computed"), "6");
    EXPECT_EQ(Field(stopped, "result"), "null");
    EXPECT_EQ(Field(stopped, "reached"), "false");
    EXPECT_EQ(Field(stopped, "stopped_by"), budget);
    const std::string again = Shell(Edited(command, "--json", "") + " 1e-9").out;
    EXPECT_TRUE(Has(again, "not reached: the next epoch would bring the " + budget));
    EXPECT_TRUE(Has(again, "no step computed"));
    const std::string resumed = Shell(command + " 1e9").out;
    EXPECT_EQ(Field(resumed, "steps_computed"), "12");
    EXPECT_EQ(Field(resumed, "stopped_by"), "null");
    EXPECT_EQ(Field(resumed, "result"), result);
  }
}

TEST_F(EnergyTest, SharesMoveShardsAndLeaveTheResult) {
  const std::string shared = Shell(kJson + "--shares 70,30 --profile").out;
  EXPECT_EQ(Field(shared, "steps_computed"), "18");
  EXPECT_EQ(Field(shared, "result"), PlainResult());
  EXPECT_TRUE(Has(shared, R"({"rank": 0, "phase": "forward-backward", "calls": 54,)"));
  EXPECT_TRUE(Has(shared, R"({"rank": 1, "phase": "forward-backward", "calls": 18,)"));

  // With all three splits scored, and an ordering that gathers every example's gradient.
  const std::string table =
      "verbatim run hmda_cdgrab_mini --json --epochs 2 --set validation.test_split=true --set "
      "validation.batch_size=16 "
      "--set data.generated_table.test_fraction=0.125 ";
  const std::string alone = Field(Shell(table + "--store alone --out out").out, "result");
  EXPECT_TRUE(Has(Read("out/metrics.csv"), "test_split_loss"));
  EXPECT_EQ(Field(Shell(table + "--store three --shares 1,1,2").out, "result"), alone);
}

TEST_F(EnergyTest, StopAtEndsARunWithAResultThatPinsBundlesAndSweepsKeep) {
  const std::string loss = Field(Shell(kJson + "--stop_after 12").out, "final_val_loss");
  const std::string stop = "--set stop_at.metric=loss --set stop_at.at_most=";
  const std::string command = kJson + stop + loss + " ";
  const std::string run = Shell(command + "--checkpoint_every 1").out;
  EXPECT_EQ(Field(run, "steps_done"), "12");
  EXPECT_EQ(Field(run, "total_steps"), "18");
  EXPECT_EQ(Field(run, "reached"), "true");
  EXPECT_EQ(Field(Shell(command).out, "origin"), "store");
  Shell(command + "--store resumed --stop_after 7");
  EXPECT_EQ(Field(Shell(command + "--store resumed --workers 2").out, "result"),
            Field(run, "result"));

  const std::string id = Field(run, "id");
  Shell("verbatim export --out run.tar " + id + " && verbatim pin --pins pins " + id);
  for (const std::string record : {"run.tar", "pins/*"}) {
    EXPECT_TRUE(Has(Shell("verbatim verify --store empty " + record).out, "VERIFIED: 12 steps"));
    const std::string shown = Shell("verbatim show --json " + record).out;
    for (const char* key : {"total_steps", "epochs_done", "reached", "final_train_loss"}) {
      EXPECT_EQ(Field(shown, key), Field(run, key)) << record;
    }
  }
  const std::string sweep = " " + id + " --seeds 1,2";
  EXPECT_TRUE(Has(Shell("verbatim sweep" + sweep).out, "Steps"));
  Shell("verbatim export --out sweep.textproto" + sweep);
  EXPECT_TRUE(Has(Shell("verbatim verify sweep.textproto --store none").out, "VERIFIED"));

  EXPECT_TRUE(Has(Shell(kRun + stop + "0").out, "not reached at step 18"));
}

TEST_F(EnergyTest, BadFlagsAreNamed) {
  for (const auto& [flags, words] : std::vector<std::pair<std::string, std::string>>{
           {"--max_time 0", "--max_time: takes a positive number"},
           {"--max_energy 5mJ", "--max_energy: takes a positive number, in J or"},
           {"--eta 1.5", "--eta: takes a number from 0 to 1"},
           {"--power_goal False", "energy,time,cost,slowdown"},
           {"--power_limits 200", "needs --power_goal"},
           {"--power_goal time --max_slowdown 2", "needs --power_goal slowdown"},
           {"--power_goal time --power_limits 200,200", "twice"},
           {"--power_goal time --power_profile no/such.json", "cannot create no/such.json"},
           {"--power_goal time", "within an epoch of 6 steps"},
           {"--shares 100,0", "whole number from 1"},
           {"--shares 99,1", "gives rank 1 none of the 4 shards"},
           {"--shares 70,30 --workers 3", "one number for each process"}}) {
    EXPECT_TRUE(Has(Shell(kRun + flags, 2).err, words));
  }
  EXPECT_THAT(machine_.Limits(), ElementsAre(180));
}

}  // namespace
}  // namespace verbatim

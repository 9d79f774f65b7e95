// What is wrong in a store or a bundle is found by verify, and is then no longer vouched for.

#include <string>
#include <utility>
#include <vector>

#include "base/io/test_support.h"
#include "base/sha256.h"
#include "gtest/gtest.h"
#include "pipeline/run/manifest.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/store/store.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class RefutationTest : public ProgramTest {
 protected:
  // Makes the store's one result a wrong one that passes every hash, as faulty memory would.
  static std::string SpoilResult() {
    Store store = Must(Store::Open({"store", {}, nullptr}));
    const std::vector<std::string> keys = Must(store.local().Keys("run."));
    const std::string& key = keys.back();
    StoreEntry entry = *store.GetLocal(key, [](const StoreEntry&) { return absl::OkStatus(); });
    std::string& weights = entry.files.at("model.safetensors");
    weights.back() ^= 1;
    RunInfo run;
    EXPECT_TRUE(run.ParseFromString(entry.files.at("run.binpb")));
    const std::string& metrics = entry.files.at("metrics.csv");
    run.set_result(ResultHash(Sha256(metrics), Sha256(weights)));
    const std::string info = run.SerializeAsString();
    Must(store.local().Remove(Must(store.local().Keys("seen."))));
    Must(store.Put(
        key,
        {{"run.binpb", {info}}, {"metrics.csv", {metrics}}, {"model.safetensors", {weights}}}));
    return run.result();
  }

  static Finished VerifyRepacked() {
    return Shell(kRepack + " && verbatim verify run.tar --store empty", 1);
  }
};

TEST_F(RefutationTest, ARefutedResultIsNeitherServedNorCited) {
  const std::string right = Field(Shell("verbatim run tiny.textproto --json").out, "result");
  const std::string wrong = SpoilResult();
  ASSERT_EQ(Field(Shell("verbatim show tiny.textproto --json").out, "result"), wrong);
  Shell("verbatim export tiny.textproto --out wrong.tar");

  EXPECT_TRUE(Has(Shell("verbatim verify tiny.textproto", 1).err, "no longer served or cited"));
  for (const char* subject : {"tiny.textproto", "wrong.tar"}) {
    const Finished cited = Shell(std::string("! verbatim cite --force ") + subject);
    EXPECT_EQ(cited.out, "");
    EXPECT_TRUE(Has(cited.err, "refuted"));
  }
  const std::string again = Shell("verbatim run tiny.textproto --json || true").out;
  EXPECT_EQ(Field(again, "result"), right);
  EXPECT_EQ(Field(again, "steps_computed"), "12");
}

TEST_F(RefutationTest, EveryValueOfABundleIsChecked) {
  const std::string json = Shell("verbatim run tiny.textproto --json --keep_every 4").out;
  Shell("verbatim export tiny.textproto --checkpoints --out run.tar");
  Shell("mkdir x && tar xf run.tar -C x");
  const std::string run = Read("x/run.textproto");
  Write("x/run.textproto", Edited(run, "n_params: ", "n_params: 1"));
  EXPECT_TRUE(Has(VerifyRepacked().err, "n_params"));
  Write("x/run.textproto",
        Edited(run, "\nstate: \"" + Field(json, "state"), "\nstate: \"" + std::string(64, '0')));
  EXPECT_TRUE(Has(VerifyRepacked().err, "last state"));
  Write("x/run.textproto", run);
  Shell("cp x/checkpoint-8.safetensors x/checkpoint-4.safetensors");
  EXPECT_TRUE(Has(VerifyRepacked().err, "checkpoint of step 4"));
}

TEST_F(RefutationTest, SwappedNamesOfSettingsShowBesideTheirRealValues) {
  const std::string sweep =
      " tiny.textproto --variant slow:optimizer.learning_rate=0.001"
      " --variant fast:optimizer.learning_rate=0.05";
  Shell("verbatim sweep" + sweep + " && verbatim export --out both.textproto" + sweep);
  Shell(R"(sed -i 's/"slow"/"x"/; s/"fast"/"slow"/; s/"x"/"fast"/' both.textproto)");
  for (const std::string command : {"sweep", "verify"}) {
    EXPECT_THAT(Shell("verbatim " + command + " both.textproto").out,
                testing::ContainsRegex("slow +optimizer.learning_rate +0.05\n"));
  }
}

TEST_F(RefutationTest, NoNewRunChoosesByTheTestSplitOrPrefersTheWorse) {
  for (const auto& [rule, words] : std::vector<std::pair<std::string, std::string>>{
           {"validation.keep_best.highest=loss", "would prefer a worse loss; write lowest"},
           {"validation.keep_best.lowest=accuracy", "would prefer a worse accuracy"},
           {"validation.keep_best.lowest=test_split_loss", "no longer be held out"},
           {"'stop_at={metric: \"test_split_loss\" at_most: 1}'", "no longer be held out"},
           {"'stop_at={metric: \"loss\" at_least: 1}'", "write at_most"}}) {
    EXPECT_TRUE(Has(Shell("verbatim run tiny.textproto --set " + rule, 2).err, words));
  }
  // What was cited with such a rule is still trained and compared.
  EXPECT_TRUE(Has(Shell("verbatim verify tiny.textproto --set validation.keep_best.highest=loss"
                        " --result " +
                            std::string(64, 'a'),
                        1)
                      .err,
                  "The result is "));
}

}  // namespace
}  // namespace verbatim

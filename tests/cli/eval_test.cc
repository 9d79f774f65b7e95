// verbatim eval, as a user meets it.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/png.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

constexpr std::string_view kTableSpec = R"(seed: 1
model { [verbatim.linear] {} }
data {
  [verbatim.table] {
    label: "size" numbers: "x" categories: "kind" train_fraction: 0.6 test_fraction: 0.1
  }
  source { file { path: "t.csv" } }
}
training { epochs: 10 batch_size: 4 }
optimizer { learning_rate: 0.5 sgd {} }
)";

class EvalTest : public ProgramTest {
 protected:
  // The output of `run --json`.
  static std::string TrainOnTable() {
    std::string table = "x,kind,size\n";
    for (int x = 0; x < 100; ++x) {
      table += std::to_string(x) + (x % 3 == 0 ? ",a" : ",b") + (x < 50 ? ",=small\n" : ",large\n");
    }
    Write("t.csv", table);
    Write("t.textproto", kTableSpec);
    return Shell("verbatim run t.textproto --json").out;
  }

  static std::string Loss(const std::string& command) {
    return Field(Field(Shell(command + " --json").out, "metrics"), "loss");
  }
};

TEST_F(EvalTest, ScoresEachSplitAndAgreesWithTheRun) {
  const std::string run = TrainOnTable();
  EXPECT_EQ(Loss("verbatim eval t.textproto"), Field(run, "final_val_loss"));
  EXPECT_TRUE(
      Has(Shell("verbatim eval t.textproto --split test --out p.csv").out, "10 of the test"));
  EXPECT_TRUE(Read("p.csv").starts_with("example,prediction,probability,label\n"));
  EXPECT_EQ(std::ranges::count(Read("p.csv"), '\n'), 11);
  EXPECT_TRUE(Has(Shell("verbatim eval t.textproto --out t.csv", 2).err, "is no earlier output"));
}

TEST_F(EvalTest, PredictsForANewTableWithoutLabels) {
  TrainOnTable();
  Write("new.csv", "Kind;X\r\na;2,5\r\nc;97\r\n");
  EXPECT_TRUE(Has(Shell("verbatim eval t.textproto --file new.csv", 2).err, "add --out"));
  const Finished done = Shell("verbatim eval t.textproto --file new.csv --out p.csv");
  EXPECT_TRUE(Has(done.err, "no training row has, such as \"c\""));
  EXPECT_TRUE(Has(Read("p.csv"), "example,prediction,probability\n1,'=small,"));
  EXPECT_TRUE(Has(Read("p.csv"), "\n2,large,"));
}

TEST_F(EvalTest, ScoresANewTextAsTheValidationSplit) {
  const std::string ending = "and a quite different ending, for validation only.";
  Write("all.txt", std::string(4 * ending.size(), 'A') + ending);
  Write("ending.txt", ending);
  Write(
      "text.textproto",
      Edited(
          std::string(kTinySpec), "generated_text] { context: 8 characters: 500 }",
          "text] { context: 8 vocabulary: OWN_CHARACTERS } source { file { path: \"all.txt\" } }"));
  const std::string run = Shell("verbatim run text.textproto --json").out;
  EXPECT_EQ(Loss("verbatim eval text.textproto --file ending.txt"), Field(run, "final_val_loss"));
  EXPECT_TRUE(Has(Shell("verbatim eval text.textproto --split test", 2).err, "no test split"));
}

TEST_F(EvalTest, ScoresNewImagesAsTheValidationSplit) {
  Shell("mkdir -p i/train/dark i/train/light i/validation/dark i/validation/light");
  for (const int level : {10, 20, 30, 40, 200, 210, 220, 230}) {
    const std::string folder = level == 40 || level == 230 ? "i/validation/" : "i/train/";
    Write(folder + (level < 100 ? "dark/" : "light/") + std::to_string(level) + ".png",
          EncodePng(Array::Of(std::vector<uint8_t>(4, level), {2, 2, 1})).value());
  }
  Write("i.textproto", R"(seed: 1
model { [verbatim.mlp] {} }
data { [verbatim.image_folder] { standardize: true } source { file { path: "i" } } }
training { epochs: 10 batch_size: 1 }
optimizer { learning_rate: 0.1 sgd {} })");
  const std::string run = Shell("verbatim run i.textproto --json").out;
  EXPECT_EQ(Loss("verbatim eval i.textproto --file i/validation"), Field(run, "final_val_loss"));
  Shell("verbatim eval i.textproto --file i/validation/light --out p.csv");
  EXPECT_TRUE(Has(Read("p.csv"), "example,prediction,probability\n230.png,light,"));
}

}  // namespace
}  // namespace verbatim

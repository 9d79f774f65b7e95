// Data that is too large to be held, or hashed anew at each command.
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "base/png.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class LargeDataTest : public ProgramTest {
 protected:
  static std::string Json(const std::string& words) {
    return Shell("verbatim " + words + " --json").out;
  }

  // The file is `megabytes` of zeros between random tokens, which take no disk.
  static void WriteTokens(int megabytes) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
    std::string tokens(1 << 16, '\0');
    for (size_t i = 0; i < tokens.size(); i += 2) tokens[i] = static_cast<char>(random() % 100);
    Write("val.bin", tokens.substr(60000));
    Write("train.bin", tokens.substr(0, 60000));
    Shell("truncate -s " + std::to_string(megabytes) + "M train.bin");
    Write("s", R"(seed: 1 model { [verbatim.gpt] { layers: 1 width: 8 heads: 1 positions: 16 } }
      data { [verbatim.tokens] { vocabulary: 100 context: 16 }
             source { file { path: "train.bin" } file { path: "val.bin" } } }
      training { steps: 6 batch_size: 2 } optimizer { learning_rate: 0.01 adamw {} })");
  }
};

TEST_F(LargeDataTest, OnlyDamageToWhatARunUsesStopsItAndNothingIsKeptFromThat) {
  WriteTokens(40);
  const std::string right = Field(Json("run s --store other"), "result");
  Shell("verbatim run s --stop_after 2");
  const std::string overwrite =
      "dd of=$(ls store/v2/folders/data/*.bin) conv=notrunc bs=1M status=none ";
  // Twelve windows are unlikely to meet one chunk in 320, and these do not.
  Shell("printf x | " + overwrite + "seek=20");
  EXPECT_EQ(Field(Json("run s --stop_after 3"), "data_from_cache"), "true");
  Shell("head -c 38M /dev/zero | tr '\\0' '\\1' | " + overwrite + "seek=1 iflag=fullblock");
  EXPECT_TRUE(Has(Shell("verbatim run s", 1).err, "nothing was kept"));
  const std::string again = Json("run s");
  EXPECT_EQ(Field(again, "resumed_from"), "3");
  EXPECT_EQ(Field(again, "result"), right);
}

TEST_F(LargeDataTest, ALargeTextIsCheckedWhereItIsUsed) {
  Shell("seq 5000000 >t.txt");
  Write("s", R"(seed: 1 model { [verbatim.gpt] { layers: 1 width: 8 heads: 1 positions: 16 } }
    data { [verbatim.text] { context: 16 train_fraction: 0.9999 } source { file { path: "t.txt" } } }
    training { steps: 6 batch_size: 2 } optimizer { learning_rate: 0.01 adamw {} })");
  const std::string right = Field(Json("run s --store other"), "result");
  Shell("verbatim run s --stop_after 2");
  Shell(
      "head -c 30M /dev/zero | dd of=$(ls store/v2/folders/data/*.bin) conv=notrunc bs=1M seek=5 "
      "iflag=fullblock");
  EXPECT_TRUE(Has(Shell("verbatim run s", 1).err, "nothing was kept"));
  EXPECT_EQ(Field(Json("run s"), "result"), right);
}

TEST_F(LargeDataTest, NothingIsShownOfDamagedData) {
  WriteTokens(40);
  const std::string right = Shell("verbatim data show s").out;
  Shell("printf '\\1' | dd of=$(ls store/v2/folders/data/*.bin) conv=notrunc bs=1M seek=2");
  const Finished damaged = Shell("verbatim data show s", 1);
  EXPECT_TRUE(Has(damaged.err, "or damaged"));
  EXPECT_EQ(damaged.out, "");
  EXPECT_EQ(Shell("verbatim data show s").out, right);
}

TEST_F(LargeDataTest, TheScalingOfLargeImagesIsKeptForEachSplit) {
  for (uint8_t i = 0; i < 12; ++i) {
    const std::string folder = "images/" + std::to_string(i % 2);
    Shell("mkdir -p " + folder);
    const std::vector<uint8_t> pixels = {i, 200, static_cast<uint8_t>(i * i), 9, i, 70};
    Write(folder + "/" + std::to_string(i) + ".png",
          EncodePng(Array::Of(pixels, {1, 2, 3})).value());
  }
  Write("s", R"(seed: 1 model { [verbatim.mlp] { hidden: 1 } }
    data { [verbatim.image_folder] { height: 1000 width: 1000 standardize: true }
           source { file { path: "images" } } }
    training { steps: 2 batch_size: 1 } optimizer { learning_rate: 1e-6 sgd {} })");
  Shell("verbatim run s --stop_after 1 && verbatim run s --stop_after 1 --set split_seed=7");
  EXPECT_EQ(Shell("ls store/v2/folders/*/preparation.* | wc -l").out, "2\n");
  EXPECT_EQ(Field(Json("run s --set split_seed=7"), "result"),
            Field(Json("run s --set split_seed=7 --store other"), "result"));
}

TEST_F(LargeDataTest, ARememberedHashDoesNotHideAnEdit) {
  WriteTokens(260);
  const std::string id = "XDG_CACHE_HOME=$PWD/cache verbatim id s";
  const std::string first = Shell("sleep 3.1 && " + id).out;
  EXPECT_EQ(Shell("ls cache/verbatim/hashes-1 | wc -l").out, "1\n");
  EXPECT_EQ(Shell(id).out, first);
  Shell(
      "touch -r train.bin time && printf 1 | dd of=train.bin conv=notrunc bs=1M seek=9 && touch -r "
      "time train.bin");
  EXPECT_NE(Shell("sleep 3.1 && " + id).out, first);
}

TEST_F(LargeDataTest, AnEndlessLineOfATableIsRefused) {
  Shell("head -c 70M /dev/zero | tr '\\0' , | gzip -1 >t.csv.gz");
  EXPECT_TRUE(Has(Shell("verbatim init t.csv.gz --label a --spec s", 2).err, "limit of 64 MiB"));
}

}  // namespace
}  // namespace verbatim

// Augmentation, standardising and splits, and the readers of images.
#include <archive.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "data/image/augment.h"
#include "data/image/cifar.pb.h"
#include "data/image/generated_images.pb.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/runtime.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

std::vector<uint8_t> Changed(const ImageChange& change) {
  const std::vector<uint8_t> in = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::vector<uint8_t> out(9, 99);
  ApplyChange(change, {3, 3, 1}, in.data(), out.data());
  return out;
}

TEST(Augmentation, CropsThenFlipsThenTurns) {
  EXPECT_THAT(Changed({}), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(Changed({.down = 1, .right = -1}), ElementsAre(0, 4, 5, 0, 7, 8, 0, 0, 0));
  EXPECT_THAT(Changed({1, -1, true}), ElementsAre(5, 4, 0, 8, 7, 0, 0, 0, 0));
  EXPECT_THAT(Changed({1, -1, true, 0.5}), ElementsAre(0, 0, 0, 4, 7, 0, 5, 8, 0));
  const std::vector<float> white(2 * 8 * 8, 1);
  std::vector<float> turned(white.size());
  ApplyChange({.half_turns = 0.25}, {8, 8, 2}, white.data(), turned.data());
  EXPECT_EQ(turned[1], 0);
  EXPECT_EQ(turned[(2 * 4) + 1], 1);
}

TEST(Augmentation, DrawsCoverTheirRanges) {
  Augmentation config;
  config.set_pad(2);
  config.set_flip(true);
  config.set_rotate_degrees(18);
  std::set<std::tuple<int64_t, int64_t, bool>> seen;
  std::set<double> angles;
  for (int example = 0; example < 1000; ++example) {
    const ImageChange change = DrawChange(config, 1, 0, example);
    seen.emplace(change.down, change.right, change.flip);
    angles.insert(change.half_turns);
  }
  EXPECT_EQ(seen.size(), 50);
  EXPECT_EQ(*seen.begin(), std::tuple(-2, -2, false));
  EXPECT_NEAR(*angles.begin(), -0.099, 0.001);
  EXPECT_NEAR(*angles.rbegin(), 0.099, 0.001);
}

class ColourImages : public testing::Test {
 protected:
  ColourImages() {
    config_.set_classes(4);
    config_.set_side(24);
    config_.set_channels(3);
    config_.set_images(200);
    config_.set_standardize(true);
  }

  Data data_;
  GeneratedImages& config_ = *data_.MutableExtension(generated_images);
};

TEST_F(ColourImages, AugmentationFollowsSeedEpochAndExampleAlone) {
  config_.mutable_augmentation()->set_pad(4);
  config_.mutable_augmentation()->set_rotate_degrees(15);
  const auto dataset = Open(data_, {});
  const auto batch = [&](const std::vector<int64_t>& examples, uint64_t seed, int64_t epoch) {
    return std::string(dataset->TrainingBatch(examples, seed, epoch).at("images").bytes);
  };
  std::vector<int64_t> all(200);
  std::iota(all.begin(), all.end(), 0);
  numerics::SetThreads(3);
  const std::string together = batch(all, 1, 2);
  numerics::SetThreads(1);
  std::string apart;
  for (const int64_t example : all) apart += batch({example}, 1, 2);
  EXPECT_TRUE(together == apart);
  EXPECT_FALSE(batch({5}, 1, 2) == batch({5}, 1, 3));
  EXPECT_FALSE(batch({5}, 1, 2) == batch({5}, 2, 2));
  // The padding is black before it is standardised.
  EXPECT_EQ(std::ranges::count(Values<float>(dataset->TrainingBatch(all, 1, 2), "images"), 0), 0);
}

TEST_F(ColourImages, StatisticsComeFromTheTrainingRows) {
  config_.add_train_label(1);
  const auto dataset = Open(data_, {});
  EXPECT_TRUE(dataset->shape().standardized);
  const auto values = Values<float>(WholeSplit(*dataset, Split::kTrain), "images");
  const double pixels = static_cast<double>(values.size()) / 3;
  for (size_t c = 0; c < 3; ++c) {
    double sum = 0;
    double squares = 0;
    for (size_t i = c; i < values.size(); i += 3) {
      sum += values[i];
      squares += values[i] * values[i];
    }
    EXPECT_NEAR(sum / pixels, 0, 1e-5);
    EXPECT_NEAR(squares / pixels, 1, 1e-5);
  }
}

TEST_F(ColourImages, TheTestSplitComesOutOfValidation) {
  const auto images = [](const Dataset& dataset, Split split) {
    std::set<std::vector<float>> all;
    for (int64_t i = 0; i < dataset.size(split); ++i)
      all.insert(Row<float>(dataset, split, i, "images"));
    return all;
  };
  const auto without = Open(data_, {});
  EXPECT_EQ(without->size(Split::kTest), 0);
  config_.set_test_fraction(0.4);
  const auto with = Open(data_, {});
  EXPECT_EQ(with->size(Split::kTest), 20);
  EXPECT_EQ(with->size(Split::kValidation), 30);
  auto held_out = images(*with, Split::kTest);
  EXPECT_FALSE(held_out == images(*Open(data_, {}, 43), Split::kTest));
  held_out.merge(images(*with, Split::kValidation));
  EXPECT_TRUE(held_out == images(*without, Split::kValidation));
  EXPECT_TRUE(images(*with, Split::kTrain) == images(*without, Split::kTrain));
  config_.set_test_fraction(0.01);
  EXPECT_THAT(TryOpen(data_, {}).status().message(), HasSubstr("takes none of the 50"));
}

class CifarFiles : public testing::Test {
 protected:
  CifarFiles() { config_.set_classes(100); }

  // Image `i` has the colour (i % 256, i / 256, 255).
  static std::string Records(int first, int count) {
    std::string bytes;
    for (int i = first; i < first + count; ++i) {
      bytes += {static_cast<char>(i % 20), static_cast<char>(i % 100)};
      for (const int value : {i % 256, i / 256, 255}) bytes.append(1024, static_cast<char>(value));
    }
    return bytes;
  }

  static std::string Subset(const std::string& records, int per_class) {
    std::map<std::string, std::string> by_hash;
    for (size_t at = 0; at < records.size(); at += 3074) {
      by_hash[Sha256(records.substr(at + 2, 3072))] = records.substr(at, 3074);
    }
    std::map<char, int> seen;
    std::string kept;
    for (const auto& [hash, record] : by_hash) kept += ++seen[record[1]] <= per_class ? record : "";
    return kept;
  }

  Files files_ = {{"train.bin", Records(0, 400)}, {"test.bin", Records(400, 200)}};
  Data data_;
  Cifar& config_ = *data_.MutableExtension(cifar);
};

TEST_F(CifarFiles, PlanesBecomePixelsWithTheFineLabel) {
  const auto dataset = Open(data_, files_);
  const auto image = Row<float>(*dataset, Split::kTrain, 51, "images");
  EXPECT_THAT(std::span(image).last(3), ElementsAre(testing::FloatEq(0.2F), 0, 1));
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kValidation, 99, "labels"), ElementsAre(99));
  EXPECT_EQ(dataset->ClassNames().at(99), "worm");

  config_.set_classes(10);
  Files batches = {{"test_batch.bin", Records(7, 1).substr(1)}};
  for (int i = 5; i > 0; --i) {
    batches.push_back({absl::StrCat("data_batch_", i, ".bin"), Records(i, 1).substr(1)});
  }
  EXPECT_THAT(Values<int64_t>(WholeSplit(*Open(data_, batches), Split::kTrain), "labels"),
              ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(CifarFiles, TheArchiveAndASubsetOfItGiveTheSameRecords) {
  const Files subset = {{"train.bin", Subset(files_[0].bytes, 2)},
                        {"test.bin", Subset(files_[1].bytes, 1)}};
  const std::string in_file_order = Decode(data_, subset);
  ASSERT_EQ(in_file_order.size(), 64);
  config_.set_train_per_class(2);
  config_.set_validation_per_class(1);
  config_.set_standardize(true);
  config_.mutable_augmentation()->set_pad(4);
  files_.push_back({"fine_label_names.txt", "other names\n"});
  EXPECT_EQ(Decode(data_, {{"c.tar.gz", Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_GZIP)}}),
            in_file_order);
  EXPECT_EQ(Decode(data_, subset), in_file_order);
  config_.set_train_per_class(3);
  EXPECT_THAT(Decode(data_, subset), HasSubstr("it is 3, but the files hold 2 images of class 0"));
}

TEST_F(CifarFiles, DamageIsRefusedWithFileAndOffset) {
  const std::string packed = Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_GZIP);
  EXPECT_THAT(Decode(data_, {{"c.tgz", packed.substr(0, packed.size() / 2)}}),
              MatchesRegex("c.tgz: offset [0-9]+ of .*[Tt]runcated.*"));
  EXPECT_THAT(Decode(data_, {{"c.tgz", "<html>"}}), StartsWith("c.tgz: offset 0"));
  files_[1].bytes[3075] = 100;
  EXPECT_THAT(Decode(data_, files_), StartsWith("test.bin: offset 3075: label 100"));
  files_[0].bytes.resize(4000);
  EXPECT_THAT(Decode(data_, files_), StartsWith("train.bin: offset 4000: it ends after 926"));
}

}  // namespace
}  // namespace verbatim

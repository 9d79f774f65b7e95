// The readers of image folders and NumPy arrays.
#include <archive.h>
#include <png.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "data/arrays/numpy.pb.h"
#include "data/formats/npy.h"
#include "data/formats/picture.h"
#include "data/image/image_folder.pb.h"
#include "data/new_examples.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

TEST(Pictures, TransparencyLiesOverWhite) {
  EXPECT_THAT(DecodePicture(Png(3, {1, 2, 3, 255, 0, 0, 0, 0, 0, 0, 255, 51}))->rgb,
              ElementsAre(1, 2, 3, 255, 255, 255, 204, 204, 255));
}

TEST(Pictures, AJpegIsTurnedUpright) {
  // Stored 8 high and 16 wide, dark on the left. Orientation 6 puts that side on top.
  std::vector<uint8_t> grey(128, 200);
  for (int i = 0; i < 64; ++i) grey[(i / 8 * 16) + (i % 8)] = 40;
  std::string file = Jpeg(16, grey);
  EXPECT_EQ(Grey(DecodePicture(file).value()), grey);
  file.insert(2, "\xFF\xE1\0\x1E"s + "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s);
  const Picture turned = DecodePicture(file).value();
  EXPECT_EQ(turned.height, 16);
  std::ranges::sort(grey);
  EXPECT_EQ(Grey(turned), grey);
}

TEST(Pictures, AJpegMayBePaddedButNotHaveALongRestOfItsScan) {
  const std::string file = Jpeg(16, std::vector<uint8_t>(128, 200));
  EXPECT_TRUE(DecodePicture(std::string(file).insert(file.size() - 2, 20, '\0')).ok());
  EXPECT_FALSE(DecodePicture(std::string(file).insert(file.size() - 2, 200, 'x')).ok());
}

TEST(Pictures, ResizingAveragesAreas) {
  const Picture picture = {1, 3, {0, 0, 0, 90, 9, 0, 30, 3, 255}};
  EXPECT_THAT(Resize(picture, 2, 2).rgb, ElementsAre(30, 3, 0, 50, 5, 170, 30, 3, 0, 50, 5, 170));
  EXPECT_THAT(Resize({3, 1, picture.rgb}, 1, 1).rgb, ElementsAre(40, 4, 85));
}

class ImageFolders : public testing::Test {
 protected:
  ImageFolders() {
    for (uint8_t i = 0; i < 10; ++i) Add(absl::StrCat(i < 5 ? "é/" : "dog/deep/", i, ".png"), i);
  }

  void Add(const std::string& path, uint8_t shade) {
    files_.push_back({"pets/" + path, Png(1, {shade, shade, shade, 255}), path});
  }

  Files files_;
  Data data_;
  ImageFolder& config_ = *data_.MutableExtension(image_folder);
};

TEST_F(ImageFolders, FoldersAreClassesAndNamesAndOrderDoNotCount) {
  const auto dataset = Open(data_, files_);
  EXPECT_THAT(dataset->ClassNames(), ElementsAre("dog", "é"));
  ASSERT_EQ(dataset->size(Split::kTrain), 8);
  for (int64_t i = 0; i < 8; ++i) {
    EXPECT_EQ(Row<int64_t>(*dataset, Split::kTrain, i, "labels")[0],
              Row<float>(*dataset, Split::kTrain, i, "images")[0] * 255 < 4.5);
  }
  const std::string clean = Decode(data_, files_);
  std::swap(files_[0].bytes, files_[1].bytes);
  std::ranges::reverse(files_);
  EXPECT_EQ(Decode(data_, files_), clean);
}

TEST_F(ImageFolders, SixteenBitsAreKept) {
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = 1;
  image.format = PNG_FORMAT_LINEAR_Y;
  const uint16_t faint = 3;
  std::string file(1000, '\0');
  size_t size = file.size();
  ASSERT_TRUE(png_image_write_to_memory(&image, file.data(), &size, 0, &faint, 0, nullptr));
  for (SourceBytes& other : files_) other.in_folder = "train/" + other.in_folder;
  files_.push_back({"faint.png", file.substr(0, size), "val/dog/faint.png"});
  Add("test/dog/plain.png", 51);
  const auto dataset = Open(data_, files_);
  EXPECT_THAT(Row<float>(*dataset, Split::kValidation, 0, "images"),
              testing::Each(FloatEq(3.0F / 65535)));
  EXPECT_THAT(Row<float>(*dataset, Split::kTest, 0, "images"), testing::Each(FloatEq(0.2F)));
  const auto added = dynamic_cast<ReadsNewExamples&>(*dataset).ReadNew({&files_[10], 1});
  EXPECT_THAT(Row<float>(*added.value().dataset, Split::kValidation, 0, "images"),
              testing::Each(FloatEq(3.0F / 65535)));
}

TEST_F(ImageFolders, SplitFoldersAreKept) {
  for (SourceBytes& file : files_) file.in_folder = "Train/" + file.in_folder;
  Add("test/dog/1.png", 51);
  auto dataset = Open(data_, files_);
  EXPECT_EQ(dataset->size(Split::kValidation), 2);
  EXPECT_THAT(Row<float>(*dataset, Split::kTest, 0, "images"), testing::Each(FloatEq(0.2F)));
  Add("val/dog/1.png", 1);
  dataset = Open(data_, files_);
  EXPECT_EQ(dataset->size(Split::kTrain), 10);
  EXPECT_EQ(dataset->size(Split::kValidation), 1);
  Add("val/Dog/1.png", 1);
  EXPECT_THAT(Decode(data_, files_), HasSubstr("no training folder is called Dog"));
}

TEST_F(ImageFolders, DamageIsRefusedWithFileAndOffset) {
  files_[3].bytes = Jpeg(8, std::vector<uint8_t>(64, 7));
  EXPECT_THAT(Decode(data_, files_), HasSubstr("3.png is 8 x 8 pixels, but"));
  config_.set_height(2);
  config_.set_width(3);
  config_.set_grey(true);
  EXPECT_THAT(WholeSplit(*Open(data_, files_), Split::kTrain).at("images").shape,
              ElementsAre(8, 2, 3, 1));
  files_[3].bytes.resize(files_[3].bytes.size() - 3);
  EXPECT_THAT(Decode(data_, files_), MatchesRegex(".*3.png: offset [0-9]+: .*Premature end.*"));
  files_[2].bytes.resize(45);
  EXPECT_THAT(Decode(data_, files_), MatchesRegex(".*2.png: offset [0-9]+: .*cut short.*"));
  files_[1].bytes = "GIF89a";
  EXPECT_THAT(Decode(data_, files_), HasSubstr("1.png: offset 0: neither"));
}

std::vector<double> Numbers(const std::string& file) {
  const NpyArray array = NpyArray::Parse({"a.npy", file}).value();
  std::vector<double> values(array.size());
  for (int64_t i = 0; i < array.size(); ++i) values[i] = array[i];
  return values;
}

TEST(NpyFiles, EveryTypeAndOrderGivesItsValues) {
  EXPECT_THAT(Numbers(Npy(">i2", "2,", "\xFF\xFE\1\0"s)), ElementsAre(-2, 256));
  EXPECT_THAT(Numbers(Npy("<u2", "2,", "\xFF\xFE\1\0"s)), ElementsAre(65279, 1));
  EXPECT_THAT(Numbers(Npy("<f2", "2,", "\0\xBE\1\0"s)), ElementsAre(-1.5, 0x1p-24));
  EXPECT_THAT(Numbers(Npy("<f8", "", LittleEndian(std::bit_cast<uint64_t>(0.1), 8))),
              ElementsAre(0.1));
  std::string fortran = Npy("|u1", "2, 3", "\1\4\2\5\3\6");
  EXPECT_THAT(Numbers(fortran.replace(fortran.find("False"), 5, "True ")),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

class NumpyFiles : public testing::Test {
 protected:
  NumpyFiles() {
    config_.mutable_train()->set_inputs("x");
    config_.mutable_train()->set_outputs("y");
    config_.set_classes(2);
    config_.set_train_fraction(0.5);
  }

  Files files_ = {{"x.npy", Npy("|u1", "2, 1, 2, 3", "adgbehADGBEH")},
                  {"y.npy", Npy("|b1", "2,", "\1\0"s)}};
  Data data_;
  Numpy& config_ = *data_.MutableExtension(numpy);
};

TEST_F(NumpyFiles, PackingAxesAndOneHotLabelsChangeNothing) {
  const std::string clean = Decode(data_, files_);
  ASSERT_EQ(clean.size(), 64);
  EXPECT_EQ(Open(data_, files_)->shape().channels, 3);
  config_.set_channels_first(true);
  files_ = {{"x.npy", Npy("|u1", "2, 3, 1, 2", "abdeghABDEGH")},
            {"y.npy", Npy("|i1", "2, 2", "\0\1\1\0"s)},
            {"names.npy", Npy("|O", "2,", "pickle")}};
  EXPECT_EQ(Decode(data_, {{"a.npz", Pack(files_, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE)}}),
            clean);
}

TEST_F(NumpyFiles, TwoAxesMakeATable) {
  files_[0].bytes = Npy("|u1", "4, 2", "abcdefgh");
  files_[1].bytes = Npy("|u1", "4,", "\0\1\1\0"s);
  EXPECT_THAT(WholeSplit(*Open(data_, files_), Split::kTrain).at("numbers").shape,
              ElementsAre(2, 2));
  config_.set_classes(0);
  EXPECT_EQ(Open(data_, files_)->shape().targets, 1);
}

TEST_F(NumpyFiles, DamageIsRefusedWithFileAndOffset) {
  const auto with = [&](int index, const std::string& bytes) {
    Files files = files_;
    files[index].bytes = bytes;
    return Decode(data_, files);
  };
  EXPECT_THAT(with(0, "x,y\n1,2\n3,4\n"), StartsWith("x.npy: offset 0: not a .npy file"));
  EXPECT_THAT(with(0, files_[0].bytes.substr(0, 130)),
              StartsWith("x.npy: offset 130: it ends after 2"));
  EXPECT_THAT(with(1, Npy("|u1", "2,", "\1\2")), StartsWith("y.npy: offset 129: label 2"));
  EXPECT_THAT(with(1, Npy("<U1", "2,", "a\0\0\0b\0\0\0"s)),
              HasSubstr("its dtype, <U1, is no plain"));
  EXPECT_THAT(with(1, Npy("|u1", "1,", "\1")), HasSubstr("each of 2 examples"));
  EXPECT_THAT(with(0, Npy("<f2", "2, 1, 1", "\0\0\0\x7E"s)),
              StartsWith("x.npy: offset 130: a pixel is nan"));
  EXPECT_THAT(with(0, Npy("|i1", "2, 1, 1", "ab")), HasSubstr("set standardize: true"));
  config_.mutable_train()->set_inputs("X");
  EXPECT_THAT(Decode(data_, files_), HasSubstr("no array \"X\"; it has \"x\" \"y\""));
}

}  // namespace
}  // namespace verbatim

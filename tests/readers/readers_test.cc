// The readers of IDX and MovieLens files, packed and unpacked.
#include <archive.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "data/dataset.h"
#include "data/image/idx.pb.h"
#include "data/ratings/movielens.pb.h"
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

class IdxFiles : public testing::Test {
 protected:
  IdxFiles() { data_.MutableExtension(idx)->set_classes(3); }

  const std::string images_ = {0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 1, 2, 3, 51, -1};
  const std::string labels_ = {0, 0, 8, 1, 0, 0, 0, 3, 2, 0, 2};
  Files files_ = {{"images", images_}, {"labels", labels_}, {"test", images_}, {"key", labels_}};
  Data data_;
};

TEST_F(IdxFiles, TrainingKeepsTheChosenLabelsAndValidationAll) {
  data_.MutableExtension(idx)->add_train_label(2);
  const auto dataset = Open(data_, files_);
  EXPECT_EQ(dataset->size(Split::kTrain), 2);
  EXPECT_EQ(dataset->size(Split::kValidation), 3);
  EXPECT_THAT(Row<float>(*dataset, Split::kTrain, 1, "images"), ElementsAre(FloatEq(0.2F), 1));
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kValidation, 1, "labels"), ElementsAre(0));
}

TEST_F(IdxFiles, OnePairIsDividedAndAThirdTests) {
  const std::string colour = images_.substr(0, 3) + '\4' + images_.substr(4, 8) + images_.substr(8);
  const auto divided = Open(data_, {{"images", colour}, files_[1]});
  EXPECT_EQ(divided->shape().channels, 2);
  EXPECT_EQ(divided->size(Split::kTrain), 2);
  EXPECT_EQ(divided->size(Split::kValidation), 1);
  files_.insert(files_.end(), {files_[0], files_[1]});
  EXPECT_EQ(Open(data_, files_)->size(Split::kTest), 3);
}

TEST_F(IdxFiles, GzipChangesNothingUnlessItIsCutShort) {
  const std::string plain = Decode(data_, files_);
  files_[0].bytes = Pack({files_[0]}, ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP);
  EXPECT_EQ(Decode(data_, files_), plain);
  files_[0].bytes.resize(files_[0].bytes.size() - 12);
  EXPECT_THAT(Decode(data_, files_), MatchesRegex("images: offset [0-9]+ of .*truncated.*"));
}

TEST_F(IdxFiles, DamageIsRefusedWithFileAndOffset) {
  const auto with = [&](int index, const std::string& bytes) {
    Files files = files_;
    files[index].bytes = bytes;
    return Decode(data_, files);
  };
  EXPECT_THAT(with(0, labels_), StartsWith("images: offset 0: not an IDX file of images"));
  EXPECT_THAT(with(0, ""), StartsWith("images: offset 0:"));
  EXPECT_THAT(with(2, images_.substr(0, 20)), StartsWith("test: offset 20: it ends after 4"));
  EXPECT_THAT(with(2, images_.substr(0, 4) + std::string(13, -1)), HasSubstr("4294967295 x"));
  EXPECT_THAT(with(3, labels_.substr(0, 10) + '\3'), StartsWith("key: offset 10: label 3"));
  EXPECT_THAT(with(1, {0, 0, 8, 1, 0, 0, 0, 1, 0}), HasSubstr("1 labels, but images has 3"));
}

class MovieLensFiles : public testing::Test {
 protected:
  MovieLensFiles() {
    data_.MutableExtension(movielens);
    for (int film = 1; film <= 10; ++film) {
      absl::StrAppend(&files_[1].bytes, film, "|Caf\xE9||||", film % 2);
      for (int genre = 1; genre < 19; ++genre) files_[1].bytes += "|0";
      files_[1].bytes += "\n";
      for (const int user : {1, 2}) {
        absl::StrAppend(&files_[2].bytes, user, "\t", film, "\t", Stars(user, film), "\t0\n");
      }
    }
  }

  static int Stars(int64_t user, int64_t film) { return static_cast<int>(1 + ((user * film) % 5)); }

  Files files_ = {{"u.user", "1|20|M|writer|0\n2|40|F|artist|0\n"}, {"u.item", ""}, {"u.data", ""}};
  Data data_;
};

TEST_F(MovieLensFiles, PackingAndSavingChangeNothing) {
  const std::string clean = Decode(data_, files_);
  ASSERT_EQ(clean.size(), 64);
  EXPECT_EQ(Decode(data_, {{"a.zip", Pack(files_, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE)}}),
            clean);
  EXPECT_EQ(Decode(data_, {{"a.txz", Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_XZ)}}), clean);
  for (SourceBytes& file : files_) {
    file.bytes = "\xEF\xBB\xBF" + absl::StrReplaceAll(file.bytes, {{"\n", "\r\n\r\n"}, {"M", "m"}});
  }
  EXPECT_EQ(Decode(data_, {files_[2], files_[0], files_[1]}), clean);
}

TEST_F(MovieLensFiles, DamageIsRefusedWithItsPlace) {
  const std::string tar = Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_NONE);
  EXPECT_THAT(Decode(data_, {{"a.tar", tar.substr(0, 1700)}}), StartsWith("a.tar: offset "));
  EXPECT_THAT(Decode(data_, {{"a.tar", tar}, files_[0]}), HasSubstr("could be u.user"));
  EXPECT_THAT(Decode(data_, {files_[0], files_[1]}), HasSubstr("needs a file named u.data"));
  files_[2].bytes = "1\t1\t5\t0\n\n1\t11\t5\t0\n";
  EXPECT_THAT(Decode(data_, files_), StartsWith("u.data:3: the film is \"11\""));
  files_[2].bytes = "1;1;5;0\n";
  EXPECT_THAT(Decode(data_, files_), HasSubstr("needs 4 with tabs"));
}

TEST_F(MovieLensFiles, NoRatingEntersItsOwnFeatures) {
  const auto dataset = Open(data_, files_);
  ASSERT_EQ(dataset->size(Split::kTrain), 16);
  ASSERT_EQ(dataset->size(Split::kValidation), 4);
  std::map<int64_t, std::vector<int64_t>> trained_films;
  for (int64_t i = 0; i < 16; ++i) {
    const auto ids = Row<int64_t>(*dataset, Split::kTrain, i, "categories");
    trained_films[ids[0]].push_back(ids[1]);
  }
  for (const Split split : {Split::kTrain, Split::kValidation}) {
    for (int64_t i = 0; i < dataset->size(split); ++i) {
      const auto ids = Row<int64_t>(*dataset, split, i, "categories");
      const auto numbers = Row<float>(*dataset, split, i, "numbers");
      double stars = 0;
      double others = 0;
      for (const int64_t film : trained_films[ids[0]]) {
        if (film == ids[1]) continue;
        stars += Stars(ids[0] + 1, film + 1);
        ++others;
      }
      EXPECT_NEAR(numbers[2], ((stars / others) - 3) / 2, 1e-6);
      EXPECT_NEAR(numbers[0], ids[0] == 0 ? -1 : 1, 1e-6);
      EXPECT_EQ(numbers[4], (ids[1] + 1) % 2);
      EXPECT_EQ(ids[2], ids[0] == 0 ? 1 : 0);  // "artist" comes before "writer".
      EXPECT_EQ(Row<int64_t>(*dataset, split, i, "labels")[0], Stars(ids[0] + 1, ids[1] + 1) >= 4);
    }
  }
}

TEST_F(MovieLensFiles, TheTestSplitComesOutOfValidation) {
  const auto rows = [&](Split split) {
    return std::string(WholeSplit(*Open(data_, files_), split).at("categories").bytes);
  };
  const std::string held_out = rows(Split::kValidation);
  EXPECT_EQ(rows(Split::kTest), "");
  data_.MutableExtension(movielens)->set_test_fraction(0.05);
  EXPECT_EQ(Open(data_, files_)->size(Split::kTest), 1);
  EXPECT_EQ(rows(Split::kValidation) + rows(Split::kTest), held_out);
  data_.MutableExtension(movielens)->set_test_fraction(0.2);
  EXPECT_THAT(TryOpen(data_, files_).status().message(), HasSubstr("no ratings for validation"));
}

TEST_F(MovieLensFiles, TheSplitFollowsItsOwnSeed) {
  const auto held_out = [&](uint64_t seed) {
    const Arrays batch =
        Open(data_, files_, seed)->Batch(Split::kValidation, std::vector<int64_t>{0, 1, 2, 3});
    return std::string(batch.at("categories").bytes);
  };
  EXPECT_EQ(held_out(42), held_out(42));
  EXPECT_NE(held_out(42), held_out(43));
}

}  // namespace
}  // namespace verbatim

#include <cstdint>
#include <string>

#include "data/sentences/sentences.pb.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Reviews : public testing::Test {
 protected:
  Reviews() {
    config_.set_context(5);
    config_.set_vocabulary(3);
    config_.set_train_rows(2);
  }

  Data data_;
  Sentences& config_ = *data_.MutableExtension(sentences);
  Files files_ = {
      {"train.tsv", "sentence\tlabel\nso  Dull \t0\nfine and odd too\t1\nfine fine dull\t1\n"},
      {"dev.tsv", "sentence\tlabel\nnew\t1\n"}};
};

TEST_F(Reviews, TheWholeTrainingFileDecidesTheVocabularyAndTheFirstOfEqualsWins) {
  const auto dataset = Open(data_, files_);
  EXPECT_EQ(dataset->size(Split::kTrain), 2);
  EXPECT_EQ(dataset->shape().words, 7);
  // fine is 4, dull 5 and so 6.
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kTrain, 0, "words"), ElementsAre(1, 6, 5, 2, 0));
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kTrain, 1, "words"), ElementsAre(1, 4, 3, 3, 2));
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kValidation, 0, "words"), ElementsAre(1, 3, 2, 0, 0));
  EXPECT_THAT(Row<int64_t>(*dataset, Split::kValidation, 0, "labels"), ElementsAre(1));
}

TEST_F(Reviews, ASpreadsheetsCopyReadsTheSame) {
  const std::string clean = Decode(data_, files_);
  files_[1].bytes = "\xEF\xBB\xBFLabel;Sentence\r\n1.0;\"new\"\r\n;\r\n";
  EXPECT_EQ(Decode(data_, files_), clean);
}

TEST_F(Reviews, StrayLabelsAreRefused) {
  EXPECT_THAT(Decode(data_, {{"train.tsv", files_[0].bytes + "a\t0\nb\tn/a\n"}, files_[1]}),
              HasSubstr("train.tsv:6: column \"label\" has \"n/a\", as no other row"));
  files_[1].bytes += "old\t2\n";
  EXPECT_THAT(Decode(data_, files_), HasSubstr("dev.tsv:3: column \"label\" has \"2\""));
  files_[0].bytes += "a\tYes\nb\tyes\n";
  EXPECT_THAT(Decode(data_, files_), HasSubstr("\"yes\" beside \"Yes\""));
}

}  // namespace
}  // namespace verbatim

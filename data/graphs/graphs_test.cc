#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "data/graph.h"
#include "data/graphs/citation_graph.pb.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;

class Papers : public testing::Test {
 protected:
  Papers() {
    config_.set_train_per_class(1);
    config_.set_validation_nodes(2);
    config_.set_test_nodes(1);
  }

  std::string With(size_t file, const std::string& bytes) const {
    Files files = files_;
    files[file].bytes = bytes;
    return Decode(data_, files);
  }

  Data data_;
  CitationGraph& config_ = *data_.MutableExtension(citation_graph);
  Files files_ = {
      {"cora.content", "7\t1\t0\tb\n8\t0\t2\ta\n9\t0\t0\tb\n10\t1\t1\ta\n11\t0\t1\ta\n"},
      {"cora.cites", "7\t8\n8\t7\n9\t8\n9\t9\n"}};
};

TEST_F(Papers, LinksAreSymmetricWithLoopsAndNormalisedByBothDegrees) {
  const DataShape shape = Open(data_, files_)->shape();
  const SparseMatrix links = SparseMatrix::From(shape.shared, kPropagation).value();
  EXPECT_THAT(links.starts.values<int64_t>(), ElementsAre(0, 2, 5, 7, 8, 9));
  EXPECT_THAT(links.columns.values<int64_t>(), ElementsAre(0, 1, 0, 1, 2, 1, 2, 3, 4));
  const auto mixed = FloatEq(0.40824829F);  // 1 / sqrt(2 * 3)
  EXPECT_THAT(links.values.values<float>(),
              ElementsAre(0.5F, mixed, mixed, FloatEq(1.0F / 3), mixed, mixed, 0.5F, 1, 1));
  const SparseMatrix features = SparseMatrix::From(shape.shared, kNodeFeatures).value();
  EXPECT_THAT(features.values.values<float>(), ElementsAre(1, 2, 1, 1, 1));
}

TEST_F(Papers, EachClassTrainsAndNoNodeIsInTwoSplits) {
  for (uint64_t split_seed = 0; split_seed < 20; ++split_seed) {
    const auto dataset = Open(data_, files_, split_seed);
    EXPECT_THAT(dataset->ClassNames(), ElementsAre("a", "b"));
    EXPECT_THAT(Values<int64_t>(WholeSplit(*dataset, Split::kTrain), "labels"),
                testing::UnorderedElementsAre(0, 1));
    std::vector<int64_t> all;
    for (const Split split : {Split::kTrain, Split::kValidation, Split::kTest}) {
      for (const int64_t node : Values<int64_t>(WholeSplit(*dataset, split), "nodes")) {
        all.push_back(node);
      }
    }
    EXPECT_THAT(all, testing::UnorderedElementsAre(0, 1, 2, 3, 4));
  }
  config_.set_train_per_class(3);
  EXPECT_THAT(TryOpen(data_, files_).status().message(), HasSubstr("the class b has only 2"));
}

TEST_F(Papers, ASplitFileTakesThePlaceOfTheDraw) {
  config_.set_split_file("split.tsv");
  files_.push_back({"split.tsv", "paper_id\tsplit\n11\ttrain\n7\tVal\n8\tunused\n9\ttrain\n"});
  EXPECT_THAT(Values<int64_t>(WholeSplit(*Open(data_, files_), Split::kTrain), "nodes"),
              ElementsAre(2, 4));
  EXPECT_THAT(With(2, "paper_id\tsplit\n11\ttrain\n11\ttest\n"), HasSubstr("split.tsv:3"));
  EXPECT_THAT(With(2, "paper_id\tsplit\n11\ttrian\n"), HasSubstr("\"trian\"; write train"));
}

TEST_F(Papers, SavedOtherwiseTheyReadTheSame) {
  const std::string& clean = files_[0].bytes;
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}}),
        absl::StrReplaceAll(clean, {{"\t", ";"}, {"\n", ";\r"}}),
        absl::StrReplaceAll(clean, {{"\t", "  "}}), clean.substr(0, clean.size() - 1)}) {
    EXPECT_EQ(With(0, saved), Decode(data_, files_)) << saved;
  }
}

TEST_F(Papers, MistakesAreNamedWithTheirLine) {
  EXPECT_THAT(With(0, "7\t1\t0\tb\n\n8\t0\ta\n"), HasSubstr("cora.content:3: this node has 1"));
  EXPECT_THAT(With(0, "7\t1\tb\n7\t0\ta\n"), HasSubstr("cora.content:2: the id \"7\""));
  EXPECT_THAT(With(0, "id\tword\tclass\n"), HasSubstr("cora.content:1: feature 1 is \"word\""));
  EXPECT_THAT(With(0, ""), HasSubstr("there is no node"));
  EXPECT_THAT(With(1, "7\t8\r\n7\t99\r\n"), HasSubstr("cora.cites:2: no node has the id \"99\""));
}

}  // namespace
}  // namespace verbatim

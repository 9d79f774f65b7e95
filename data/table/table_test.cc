#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/registry.h"
#include "base/safetensors.h"
#include "data/new_examples.h"
#include "data/table/propose.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace verbatim::tables {
namespace {

using Files = std::vector<SourceBytes>;

constexpr std::string_view kConfig = "label: 'paid' numbers: 'net_income' categories: 'town' ";
const std::string kClean =
    "net_income,town,paid\n1200.5,Zürich,yes\n,Bern,no\n-3,\"Biel, \"\"BE\"\"\",yes\n7,,no\n";

Data DataOf(std::string_view config) {
  Data data;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(config, data.MutableExtension(table)));
  return data;
}

Reader TableReader() { return Registry<Reader>::Find("verbatim.table").value(); }

// The records' digest, or else the error.
std::string Outcome(const Files& files, std::string_view more = "") {
  const auto records = TableReader().decode(DataOf(absl::StrCat(kConfig, more)), files);
  return records.ok() ? SafetensorsFile(*records).Digest() : records.status().ToString();
}

std::string Outcome(const std::string& text, std::string_view more = "") {
  return Outcome(Files{{"t.csv", text}}, more);
}

std::string Edited(std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(kClean, {{from, to}});
}

void ExpectHas(std::string_view text, std::string_view words) {
  EXPECT_NE(text.find(words), std::string_view::npos) << text << "\nlacks " << words;
}

std::unique_ptr<Dataset> Open(std::string_view config, const std::string& text) {
  const Data data = DataOf(config);
  const Arrays records = TableReader().decode(data, Files{{"t.csv", text}}).value();
  return TableReader().open(data, records, 42).value();
}

template <typename T>
std::vector<T> All(const Dataset& dataset, Split split, const char* name) {
  std::vector<int64_t> examples(dataset.size(split));
  std::iota(examples.begin(), examples.end(), 0);
  const Array array = dataset.Batch(split, examples).at(name);
  return {array.values<T>().begin(), array.values<T>().end()};
}

// Row i has x = i and y = 10 i.
std::string Counting(int rows) {
  std::string text = "x,kind,y,odd\n";
  for (int i = 0; i < rows; ++i) {
    absl::StrAppend(&text, i, ",", i % 3 == 0 ? "a" : "b", ",", 10 * i, ",", i % 2, "\n");
  }
  return text;
}

TEST(TableTest, ASpreadsheetsFileGivesTheCleanRecords) {
  const std::string clean = Outcome(kClean);
  ASSERT_EQ(clean.size(), 64) << clean;
  EXPECT_NE(Outcome(Edited("-3", "3")), clean);
  EXPECT_EQ(Outcome("\xEF\xBB\xBFPaid;;;\r\n;;;\r\n Net Income ;PAID;Town;note\r\n"
                    "1.200,50;yes;Zürich;\"two\r\nlines\"\r\n;;;\r\n\r\n#N/A;no; Bern ;\r\n"
                    "\"-3,0\";yes;\"Biel, \"\"BE\"\"\";\r\n7E+00;no;;5\" disk"),
            clean);
  EXPECT_EQ(Outcome("sep=,\r" + Edited("\n", "\r")), clean);
  EXPECT_EQ(Outcome(Edited("1200.5", "\"1,200.5\"")), clean);
  EXPECT_EQ(Outcome(Edited("ü", "u\u0308")), clean);
  EXPECT_EQ(Outcome(Edited("1200.5", "１２００．５")), clean);
  const std::string latin = Edited("ü", "\xFC");
  EXPECT_EQ(Outcome(latin, "dialect { encoding: WINDOWS_1252 }"), clean);
  std::string wide;
  for (const char character : latin) wide += {character, 0};
  EXPECT_EQ(Outcome("\xFF\xFE" + wide), clean);
  EXPECT_EQ(Outcome(wide, "dialect { encoding: UTF_16LE }"), clean);
  ExpectHas(Outcome(wide), "or UTF_16LE");
  EXPECT_EQ(Outcome(kClean + "Total,,\n", "dialect { footer_rows: 1 }"), clean);
  EXPECT_EQ(Outcome(Edited("\n,Bern", "\n?,Bern"), "dialect { empty: '?' }"), clean);
  EXPECT_EQ(Outcome(Edited("net_income,town,paid\n", ""),
                    "dialect { column_names: ['net_income', 'town', 'paid'] }"),
            clean);
}

TEST(TableTest, ComposesEveryScript) {
  for (const auto& [composed, apart] : {std::pair{"\uC11C\uC6B8", "\u1109\u1165\u110B\u116E\u11AF"},
                                        {"Hu\u1EBF", "Hue\u0302\u0301"},
                                        {"\u0439", "\u0438\u0306"}}) {
    EXPECT_EQ(Outcome(Edited("Bern", apart)), Outcome(Edited("Bern", composed)));
  }
}

TEST(TableTest, ReadsColumnsThatSpacesAlign) {
  EXPECT_EQ(Outcome("net_income town paid\n  1.5  \"La Paz\"  yes \n\n -3    Bern  no\n"),
            Outcome("net_income,town,paid\n1.5,La Paz,yes\n-3,Bern,no\n"));
  // A file of one column keeps the space in its name.
  const Files files = {{"a.csv", "net income\n1\n5\n1\n"}, {"b.csv", "paid\nyes\nno\nno\n"}};
  EXPECT_EQ(ProposeTable(files, "paid").value().config.numbers(0), "net income");
}

TEST(TableTest, JoinsFilesSideBySide) {
  const SourceBytes incomes = {"a.csv", "net_income\n1200,5\n\n-3\n7\n"};
  const std::string rest = "town,paid\nZürich,yes\nBern,no\n\"Biel, \"\"BE\"\"\",yes\n,no\n";
  EXPECT_EQ(Outcome(Files{incomes, {"b.csv", rest}}), Outcome(kClean));
  ExpectHas(Outcome(Files{incomes, {"b.csv", rest + "Chur,no\n"}}),
            "a.csv ends after 4 rows, but b.csv:6 has another");
}

TEST(TableTest, NamesThePlaceAndTheRemedy) {
  ExpectHas(Outcome("net_income;town;paid\n1.200;a;yes\n"),
            "t.csv:2: column \"net_income\" has \"1.200\", whose mark may set apart");
  ExpectHas(Outcome("net_income;town;paid\n1.5;a;yes\n1,5;a;no\n"), "with a decimal comma, but");
  ExpectHas(Outcome(Edited("ü", "\xFC")), "t.csv:2:9: this is not text in UTF-8");
  ExpectHas(Outcome(Edited("-3", "$3")), "t.csv:4: column \"net_income\" has \"$3\"");
  ExpectHas(Outcome(Edited("-3", "1e39")), "no plain number");
  ExpectHas(Outcome(Edited("7,,no", "7,no")), "t.csv:5: the row has 2 cells");
  ExpectHas(Outcome(Edited("7,,no", "7,\"x,no")), "t.csv:5: a quotation mark opens");
  ExpectHas(Outcome(Edited("7,,no", "7,,")), "t.csv:5: column \"paid\" is empty; set skip_other");
  ExpectHas(Outcome(Edited("7,,no", "7,,No")), "spellings: MERGED");
  ExpectHas(Outcome(Edited("town", "city")), "there is no column \"town\". t.csv:1 has");
  ExpectHas(Outcome(kClean + "Total,,\n"), "footer_rows: 1");
  ExpectHas(Outcome(kClean, "numbers: 'Paid'"), "uses the column \"paid\" twice");
  ExpectHas(Outcome(kClean, "classes: ['no', 'maybe']"), "\"yes\", which is none of the classes");
}

TEST(TableTest, TheSpecDecidesClassesAndSpellings) {
  EXPECT_EQ(Outcome(Edited("7,,no", "7,,No"), "spellings: MERGED"),
            Outcome(Edited("no\n", "NO\n"), "spellings: MERGED"));
  const std::string_view chosen = "classes: ['yes', 'no'] skip_other_rows: true";
  EXPECT_EQ(Outcome(kClean + "x,Chur,maybe\n", chosen), Outcome(kClean, chosen));
  EXPECT_EQ(Open(absl::StrCat(kConfig, chosen), kClean)->ClassNames(),
            (std::vector<std::string>{"yes", "no"}));
}

TEST(TableTest, StandardisesByTheTrainingRowsAlone) {
  const auto dataset =
      Open("targets: 'y' numbers: 'x' train_fraction: 0.5 test_fraction: 0.25", Counting(40));
  const std::vector<float> trained = All<float>(*dataset, Split::kTrain, "targets");
  ASSERT_EQ(trained.size(), 20);
  EXPECT_EQ(dataset->size(Split::kTest), 10);
  const double mean = std::accumulate(trained.begin(), trained.end(), 0.0) / 20;
  double variance = 0;
  for (const float y : trained) variance += (y - mean) * (y - mean) / 20;
  std::set<float> seen;
  for (const Split split : {Split::kTrain, Split::kValidation, Split::kTest}) {
    const std::vector<float> x = All<float>(*dataset, split, "numbers");
    const std::vector<float> y = All<float>(*dataset, split, "targets");
    for (size_t i = 0; i < x.size(); ++i)
      EXPECT_NEAR(x[i], (y[i] - mean) / std::sqrt(variance), 1e-6);
    seen.insert(y.begin(), y.end());
    EXPECT_FLOAT_EQ(All<float>(*dataset, split, "target_mean").back(), mean);
    EXPECT_FLOAT_EQ(All<float>(*dataset, split, "target_deviation").back(), std::sqrt(variance));
  }
  EXPECT_EQ(seen.size(), 40);
}

TEST(TableTest, EncodesNewRowsAsTheTrainingRows) {
  const std::string config = "label: 'odd' numbers: 'x' categories: 'kind' ";
  const auto read = [](const Dataset& dataset, const std::string& text) {
    return dynamic_cast<const ReadsNewExamples&>(dataset).ReadNew(Files{{"n.csv", text}}).value();
  };
  const auto dataset = Open(config, Counting(40));
  const NewExamples bare = read(*dataset, "kind;x\nb;\nnew;NA\n");
  EXPECT_FALSE(bare.labelled);
  EXPECT_EQ(All<float>(*bare.dataset, Split::kValidation, "numbers"),
            (std::vector<float>{0, 0, 1, 0, 0, 0}));
  ExpectHas(bare.warnings.at(0), "in 1 of 2 rows, column \"kind\"");

  const int row =
      std::stoi(dynamic_cast<ReadsNewExamples&>(*dataset).ExampleNames(Split::kTrain)[0]);
  const NewExamples all = read(*dataset, Counting(50));
  EXPECT_TRUE(all.labelled);
  const Arrays trained = dataset->Batch(Split::kTrain, std::vector<int64_t>{0});
  for (const auto& [name, array] :
       all.dataset->Batch(Split::kValidation, std::vector<int64_t>{row - 1})) {
    EXPECT_EQ(array.bytes, trained.at(name).bytes) << name;
  }

  const auto embedded = Open(config + "one_hot: false", Counting(40));
  EXPECT_EQ(embedded->shape().categories, std::vector<int64_t>{3});
  EXPECT_EQ(All<int64_t>(*read(*embedded, "kind,x\nb,1\nnew,2\n").dataset, Split::kValidation,
                         "categories"),
            (std::vector<int64_t>{2, 0}));
}

TEST(ProposeTest, ChoosesRolesAndLeavesOutIds) {
  const Files files = {{"t.csv", Counting(40)}};
  const TableProposal classify = ProposeTable(files, "Odd").value();
  EXPECT_EQ(classify.config.SerializeAsString(),
            DataOf("label: 'odd' numbers: 'y' categories: 'kind'")
                .GetExtension(table)
                .SerializeAsString());
  EXPECT_EQ(classify.classes, 2);
  ExpectHas(classify.remarks.at(0).remark, "left out: it looks like an id");
  EXPECT_EQ(ProposeTable(files, "y")->config.targets(0), "y");
  ExpectHas(ProposeTable(files, "").status().message(), "\"x\" \"kind\" \"y\" \"odd\"");
}

// Forty plants, with `more` cells after each.
std::string Plants(const std::function<std::string(int)>& more = [](int) { return ""; }) {
  std::string text;
  for (int i = 0; i < 40; ++i)
    absl::StrAppend(&text, i * 7 % 40, ".5,", i % 3 == 0 ? "yes" : "no", more(i), "\n");
  return text;
}

TableProposal Proposed(const std::string& text, std::string_view label = "grew") {
  return ProposeTable(Files{{"t.csv", text}}, label).value();
}

TEST(ProposeTest, NumbersTheColumnsOfAFileWithoutAHeader) {
  const TableProposal proposal = Proposed(Plants(), "2");
  EXPECT_EQ(proposal.rows, 40);
  ExpectHas(proposal.notes.at(0), "has no header");
  ExpectHas(ProposeTable(Files{{"t.csv", Plants()}}, "yes").status().message(), "--label 2");
  EXPECT_EQ(Proposed("0,1\n" + Plants(), "1").rows, 40);
  EXPECT_EQ(Proposed("2019,grew\n" + Plants()).rows, 40);
}

TEST(ProposeTest, KeepsAColumnOfNumbersWithOddCellsAndSaysWhatItLeavesOut) {
  const TableProposal proposal = Proposed("Plants\nlight,grew\n?,no\n-,yes\n3,\n" + Plants());
  EXPECT_EQ(proposal.config.numbers(0), "light");
  EXPECT_EQ(proposal.rows, 42);
  ExpectHas(proposal.notes.at(0), R"(t.csv:3: column "light" has "-", "?" among numbers; 2 cells)");
  ExpectHas(proposal.notes.at(1), "above the header on line 2");
  ExpectHas(proposal.notes.at(2), "1 row is left out");
}

TEST(ProposeTest, LeavesOutACopyOfTheLabelButNotAGoodPredictor) {
  const TableProposal proposal = Proposed("light,grew,status,plot,zip\n" + Plants([](int i) {
                                            return absl::StrCat(i % 3 == 0 ? ",bloom" : ",bare",
                                                                ",00", i % 3, ",", 10001 + (i % 6));
                                          }));
  ExpectHas(proposal.remarks.at(2).remark, "left out: it is one-to-one with \"grew\"");
  ASSERT_EQ(proposal.config.categories_size(), 2);
  EXPECT_EQ(proposal.config.categories(0), "plot");
  EXPECT_EQ(proposal.config.categories(1), "zip");
}

}  // namespace
}  // namespace verbatim::tables

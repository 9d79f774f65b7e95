// An answer is never for other data than the command names.

#include <string>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class ChangedDataTest : public ProgramTest {
 protected:
  static std::string Table(int rows) {
    std::string csv = "size,kind\n";
    for (int i = 0; i < rows; ++i)
      absl::StrAppend(&csv, i * 7 % 23, i % 3 == 0 ? ",cat\n" : ",dog\n");
    return csv;
  }

  // A spec of ./pets.csv that states every hash, and its run.
  static std::string RunSpecWithHashes() {
    Write("pets.csv", Table(60));
    Shell("verbatim init pets.csv --label kind --spec first.textproto");
    Shell("verbatim show first.textproto --epochs 1 --spec >pets.textproto");
    EXPECT_TRUE(Has(Read("pets.textproto"), "records_sha256"));
    return Field(Shell("verbatim run pets.textproto --json").out, "id");
  }
};

TEST_F(ChangedDataTest, AnotherPathTrainsOnThatFile) {
  std::string mine;
  for (int i = 0; i < 300; ++i) absl::StrAppend(&mine, "line ", i, "\n");
  Write("mine.txt", mine);
  const std::string shown =
      Shell("verbatim show nanogpt_12m --spec --set 'data.source[0].file[0].path=mine.txt'").out;
  EXPECT_TRUE(Has(shown, Sha256(mine)));
  EXPECT_FALSE(Has(shown, "Shakespeare, compiled"));
  EXPECT_FALSE(Has(shown, "url:"));
  EXPECT_NE(Shell("verbatim id nanogpt_12m --set 'data.source[0].file[0].path=mine.txt'").out,
            Shell("verbatim id nanogpt_12m").out);
}

TEST_F(ChangedDataTest, AnEditedFileNeverMeetsTheOldRun) {
  RunSpecWithHashes();
  Write("pets.csv", Table(61));
  Write("pets.textproto",
        Edited(Edited(Read("pets.textproto"), Sha256(Table(60)), Sha256(Table(61))),
               absl::StrCat("size: ", Table(60).size()), absl::StrCat("size: ", Table(61).size())));
  const std::string cold = Shell("verbatim run pets.textproto --store cold", 2).err;
  EXPECT_TRUE(Has(cold, "records_sha256"));
  for (const char* command : {"run", "id", "cite --force", "export --out old.tar"}) {
    EXPECT_EQ(Shell(absl::StrCat("verbatim ", command, " pets.textproto"), 2).err, cold) << command;
  }
}

TEST_F(ChangedDataTest, AnotherReadingIsAnotherRun) {
  const std::string id = RunSpecWithHashes();
  const std::string run = "verbatim run pets.textproto --json --set data.table.dialect.";
  const std::string warm = Shell(run + "footer_rows=10").out;
  EXPECT_NE(Field(warm, "id"), id);
  EXPECT_EQ(Field(warm, "result"), Field(Shell(run + "footer_rows=10 --store cold").out, "result"));
  EXPECT_EQ(Shell(run + "footer_rows=100", 2).err,
            Shell(run + "footer_rows=100 --store colder", 2).err);
}

// Commit f10ca14 wrote the pin, and took the two spellings of one letter for two categories.
TEST_F(ChangedDataTest, AResultOfACorrectedReaderShowsButIsNeitherVerifiedNorCited) {
  std::string csv = "name,kind\n";
  for (int i = 0; i < 5; ++i) csv += "\u0439,a\n\u0438\u0306,b\n";
  Write("names.csv", csv);
  Shell("cp $TEST_SRCDIR/$TEST_WORKSPACE/tests/cli/pin_of_corrected_reader.textproto pin");
  Shell("verbatim show pin");
  for (const char* command : {"verbatim verify pin", "verbatim cite pin --force"}) {
    EXPECT_TRUE(Has(Shell(command, 2).err, "f10ca14, which still reproduces the old result"));
  }
}

TEST_F(ChangedDataTest, TheColumnsOfASpecFromInitCanBeEdited) {
  Write("pets.csv", Table(60));
  Shell("verbatim init pets.csv --label kind --spec pets.textproto");
  const std::string id = Shell("verbatim id pets.textproto").out;
  Write("pets.textproto", Edited(Read("pets.textproto"), "numbers:", "categories:"));
  EXPECT_NE(Shell("verbatim id pets.textproto").out, id);
}

TEST_F(ChangedDataTest, StartFromRefusesWeightsOfOtherCategoriesOrClasses) {
  const auto run = [](const std::string& category, const std::string& label) {
    std::string csv = "fur,kind\n";
    for (int i = 0; i < 20; ++i) absl::StrAppend(&csv, "long,cat\n", category, ",", label, "\n");
    Write(category + label + ".csv", csv);
    return absl::StrCat(
        "verbatim run tiny.textproto --json --set 'model={[verbatim.mlp] {hidden: 3}}' --set "
        "'data={[verbatim.table] {label: \"kind\" categories: \"fur\"} source {file {path: \"",
        category, label, ".csv\"}}}'");
  };
  const std::string from =
      " --set start_from.result=" + Field(Shell(run("short", "dog")).out, "result");
  Shell(run("short", "dog") + from);
  EXPECT_TRUE(Has(Shell(run("curly", "dog") + from, 2).err,
                  R"("fur=long" where this data has "fur=curly")"));
  const std::string refusal = Shell(run("short", "ant") + from, 2).err;
  EXPECT_TRUE(Has(refusal, R"(other classes, with "cat" where this data has "ant")"));
  const std::string except = refusal.substr(refusal.find("except: [") + 8);
  Shell(run("short", "ant") + from + " --set 'start_from.except=" + except + "'");
}

TEST_F(ChangedDataTest, StartFromRefusesWeightsOfOtherCharacters) {
  const auto run = [](const std::string& letters) {
    std::string text;
    for (int i = 0; i < 100; ++i) text += letters;
    Write(letters, text);
    return absl::StrCat(
        "verbatim run tiny.textproto --json --set 'data={[verbatim.text] {context: "
        "8 vocabulary: OWN_CHARACTERS} source {file {path: \"",
        letters, "\"}}}'");
  };
  const std::string from = " --set start_from.result=" + Field(Shell(run("abcd")).out, "result");
  Shell(run("dcba") + from);
  EXPECT_TRUE(Has(Shell(run("bcde") + from, 2).err, R"(other tokens, with "a" where)"));
}

}  // namespace
}  // namespace verbatim

// Reports and event files, through the built program.

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class ReportTest : public ProgramTest {
 protected:
  static int Count(std::string_view text, std::string_view words) {
    int count = 0;
    for (size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++count;
    return count;
  }

  // The cells of the first row of a table that starts with `name`.
  static std::string Row(const std::string& page, const std::string& name) {
    const size_t start = page.find("<tr><td>" + name + "</td>");
    return start == std::string::npos ? "" : page.substr(start, page.find("</tr>", start) - start);
  }
};

TEST_F(ReportTest, APageLoadsNothingAndKeepsTextAsText) {
  const std::string evil = R"('<script>alert("x")</script>&<img>')";
  const std::string spec =
      absl::StrCat(" tiny.textproto --set name=", evil, " --set description=", evil);
  const std::string sweep =
      absl::StrCat(spec, " --seeds 1,2 --variant ", evil, " --variant b:model.gpt.layers=2");
  Shell("verbatim sweep" + sweep);
  Shell("mkdir class && verbatim export" + spec +
        " --out 'class/<script>.tar' && echo '<script>' >'class/<img src=x>'");
  for (const std::string& arguments :
       {spec, sweep, std::string(" class --baseline tiny.textproto")}) {
    Shell("rm -rf out && verbatim report --out out" + arguments);
    const std::string all = Shell("cat out/*").out;
    EXPECT_TRUE(Has(Read("out/report.html"), "&lt;script&gt;"));
    EXPECT_TRUE(Has(Read("out/val_loss.svg"), "&lt;script&gt;"));
    for (const char* banned :
         {"<script", "<img", "<link", "<iframe", "url(", "@import", " src=\""}) {
      EXPECT_EQ(Count(all, banned), 0) << banned;
    }
    EXPECT_EQ(Count(all, "href="), Count(all, "href=\"#"));
    EXPECT_EQ(Count(all, "://"), Count(all, "xmlns=\"http://www.w3.org/2000/svg\""));
  }
}

TEST_F(ReportTest, ARunShowsItsHashesPinTimesAndSample) {
  EXPECT_TRUE(Has(Shell("verbatim report tiny.textproto", 1).err, "first: verbatim run"));
  const std::string run = Shell("verbatim run tiny.textproto --json").out;
  Shell("verbatim pin tiny.textproto --pins pins");
  EXPECT_EQ(Shell("verbatim report tiny.textproto --pins pins").Lines().front(),
            "tiny-report/report.html");
  const std::string page = Read("tiny-report/report.html");
  for (const std::string& words : {Field(run, "id"), Field(run, "result")})
    EXPECT_TRUE(Has(page, words));
  for (const char* words :
       {"identical", "Forward-backward", "toolchain", "300 tokens", "dropout: 0.1"}) {
    EXPECT_TRUE(Has(page, words));
  }
  EXPECT_TRUE(Has(page, Read("tiny-report/loss.svg")));
  EXPECT_TRUE(Has(Read("tiny-report/tolerance.svg"), "<polygon"));
}

TEST_F(ReportTest, ASweepHasBandsAndNamesWhatIsMissing) {
  const std::string sweep =
      " tiny.textproto --set validation.train_split=true --grid model.gpt.layers=1,2";
  Shell("verbatim sweep --seeds 1,2" + sweep);
  Shell("verbatim report --seeds 1,2 --metric train_split_loss --by epoch --out f.svg" + sweep);
  EXPECT_EQ(Count(Read("f.svg"), "<polygon"), 2);
  EXPECT_TRUE(Has(Read("f.svg"), "loss on the training split by epoch"));
  Shell("verbatim report --seeds 1-3 --out page.html" + sweep);
  for (const char* words :
       {"No result from 2 of 6", "seed 3: not run", "(2 of 3 seeds)", "gpt].layers"}) {
    EXPECT_TRUE(Has(Read("page.html"), words));
  }
  EXPECT_TRUE(Has(Shell("verbatim report --seeds 1,2 --metric los" + sweep, 2).err, "val_loss"));
}

TEST_F(ReportTest, AFolderIsSetAgainstABaseline) {
  Shell(
      "verbatim sweep tiny.textproto --seeds 1,7 && verbatim export tiny.textproto --out key.tar");
  Shell(
      "mkdir -p class/bo && cp key.tar class/ana.tar && echo notes >class/essay.txt && "
      "verbatim export tiny.textproto --set seed=7 --out class/bo/run.tar && "
      "head -c 3000 key.tar >class/cut.tar && tar cf class/other.tar tiny.textproto");
  Shell("verbatim report class --baseline key.tar --out page.html --store empty");
  const std::string page = Read("page.html");
  EXPECT_TRUE(Has(Row(page, "ana.tar"), "identical"));
  EXPECT_TRUE(Has(Row(page, "bo/run.tar"), "seed is 7, not 1"));
  for (const char* name : {"cut.tar", "essay.txt", "other.tar"})
    EXPECT_TRUE(Has(Row(page, name), "not read"));
  EXPECT_TRUE(Has(page, "1 identical, 1 another spec, 3 not read"));
}

TEST_F(ReportTest, AnEventFileHoldsEachStepOnce) {
  const auto events = [](const std::string& flags) {
    Shell("verbatim run tiny.textproto --tensorboard " + flags);
    return Shell("cat " + flags.substr(0, flags.find(' ')) + "/tiny-*/events.out.tfevents.*").out;
  };
  const std::string start = events("a --stop_after 5");
  EXPECT_EQ(Count(start, "train/loss"), 5);
  Shell("truncate -s -7 a/*/*");
  const std::string whole = events("a");
  EXPECT_EQ(Count(whole, "train/loss"), 12);
  EXPECT_EQ(Count(whole, "validation/loss"), 2);
  EXPECT_EQ(whole.substr(0, 200), start.substr(0, 200));
  EXPECT_EQ(events("a --rerun"), whole);
  EXPECT_EQ(events("cached").size(), whole.size());
  Shell("verbatim run tiny.textproto --tensorboard tiny.textproto/logs", 1);
}

}  // namespace
}  // namespace verbatim

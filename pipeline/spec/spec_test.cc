#include "pipeline/spec/spec.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

std::string Edited(std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(kTestSpec, {{from, to}});
}

// Expects a refusal whose message starts with `start` and holds `words`.
void ExpectRefused(std::string_view text, const std::vector<std::string>& overrides,
                   std::string_view start, std::string_view words) {
  const absl::Status status = ParseSpec(text, "a.textproto", overrides).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status) && status.message().starts_with(start) &&
              status.message().find(words) != std::string_view::npos)
      << "wanted " << start << " ... " << words << "\ngot " << status;
}

TEST(SpecTest, RefusesMistakesWithTheirPlaceAndWhatIsAllowed) {
  struct Case {
    std::string_view from, to, place, words;
  };
  for (const auto& [from, to, place, words] : std::vector<Case>{
           {"seed: 1", "", "1:1", "seed is missing; it takes a whole number from 0 to 1844"},
           {"seed: 1", "seed: -1", "1:7", "seed takes a whole number from 0"},
           {"seed: 1", "seed: 18446744073709551616", "1:7", "to 18446744073709551615"},
           {"seed: 1", "seed: 010", "1:7", "octal"},
           {"seed: 1", "seed: 0\n\tseed: 0", "2:2", "seed is given twice"},
           {"epochs: 2", "epoch: 2", "7:12", "\"epoch\"; Training allows epochs, steps, "},
           {"epochs: 2", "", "7:1", "training needs exactly one of epochs, steps, and has 0"},
           {"batch_size: 2", "", "7:1", "training.batch_size is missing"},
           {"epochs: 2", "epochs: 2.5", "7:20", "epochs takes a whole number, at least 1"},
           {"layers: 1", "layers: 0", "2:26", "model.[verbatim.gpt].layers is 0; it takes a whole"},
           {"verbatim.gpt", "verbatim.gtp", "2:10", "Model allows [verbatim.gpt]"},
           {"0.5", "nan", "8:13", "is nan; it takes a finite number, above 0"},
           {"0.5", "inf", "8:13", "is inf"},
           {"0.5", "1e999", "8:13", "is inf"},
           {"0.5", "0", "8:13", "above 0"},
           {"0.5", "0,5", "8:28", "a comma in a number"},
           {"0.5", "5e\u22121", "8:30", "dash"},
           {"adamw {}", "", "8:1",
            "optimizer needs exactly one of adamw, adam, adadelta, sgd, and has 0"},
           {"adamw {}", "adamw { beta1: 1 }", "8:40", "below 1"},
           {"adamw {}", "adamw {} schedule: LINEAR", "8:", "CONSTANT or COSINE_BY_EPOCH"},
           {"adamw {} }", "adamw {}", "9:1", "ends too early"},
           {"data {", "data { [verbatim.text] { context: 4 }", "3:1", "exactly one of"},
           {"data {", "data { source {}", "3:8", "data.source[0].file is missing"},
           {"\"ab", "\"", "5:3", "64 hexadecimal digits"},
           {"seed: 1", "name: \u201ca\u201d", "1:7", "curly quotation mark"},
           {"seed: 1", "name: 'caf\xe9'", "1:1", "UTF-8"},
       }) {
    ExpectRefused(Edited(from, to), {}, absl::StrCat("a.textproto:", place), words);
  }
}

TEST(SpecTest, RefusesWhatIsNoSpec) {
  ExpectRefused(std::string_view("\xff\xfes\0e\0", 6), {}, "a.textproto:1:1", "UTF-16");
  ExpectRefused(std::string_view("s\0e\0", 4), {}, "a.textproto:1:1", "UTF-16");
  ExpectRefused(std::string(kTestSpec) + '\0', {}, "a.textproto:9:1", "zero byte");
  ExpectRefused("", {}, "a.textproto", "empty");
  ExpectRefused("\x1b[1mseed: 1", {}, "a.textproto:1:1", "control character");
  ExpectRefused(std::string(kMaxSpecBytes + 1, ' '), {}, "a.textproto", "1 MiB");
  ExpectRefused(std::string(100000, '{'), {}, "a.textproto:1:1", "");
}

TEST(SpecTest, ReadsWhatEditorsSaveAsThePlainFile) {
  for (const std::string& text :
       {absl::StrCat("\ufeff", Edited("\n", "\r\n")), Edited("\n", " # caf\xe9 \"010\r"),
        Edited(" ", "\u00a0"), Edited(" ", "\t"), Edited("abab", "ABAB"), Edited("0.5", "5e-01"),
        Edited("seed: 1\n", "") + "seed: 1"}) {
    const absl::StatusOr<Experiment> spec = ParseSpec(text, "dir/test.textproto");
    ASSERT_TRUE(spec.ok()) << spec.status();
    EXPECT_EQ(PrintSpec(*spec), PrintSpec(TestSpec()));
  }
}

TEST(SpecTest, ReadsTheRevisionsThatTheFirstReleaseSpeltOut) {
  const std::string text = Edited("layers:", "revision: 1, layers:") + "loop_revision: 1";
  EXPECT_EQ(PrintSpec(ParseSpec(text, "a").value()),
            PrintSpec(ParseSpec(Edited("seed", "seed"), "a").value()));
  EXPECT_FALSE(ParseSpec(Edited("layers:", "revision: 2 layers:"), "a").ok());
  EXPECT_FALSE(ParseSpec(Edited("seed:", "revision: 1 seed:"), "a").ok());
}

TEST(SpecTest, PrintsEveryDefaultAndReadsBackExactly) {
  const Experiment spec = TestSpec({"optimizer.learning_rate=0.30000000000000004",
                                    "description=\u00e9 \"\\\n\x1b", "seed=18446744073709551615"});
  const std::string text = PrintSpec(spec);
  EXPECT_NE(text.find("validation {\n  every_epochs: 1\n"), std::string::npos) << text;
  EXPECT_EQ(text.find("target"), std::string::npos);
  const absl::StatusOr<Experiment> again = ParseSpec(text, "other.textproto");
  ASSERT_TRUE(again.ok()) << again.status();
  EXPECT_EQ(again->SerializeAsString(), WithDefaults(spec).SerializeAsString());
  EXPECT_EQ(ExperimentId(*again), ExperimentId(spec));
}

TEST(OverrideTest, SetsFieldsByPath) {
  const std::string text = PrintSpec(
      TestSpec({"seed=9", "seed=7", "model.gpt.layers=3", "model.[verbatim.gpt].heads=4",
                "name=a b=c", "optimizer.schedule=COSINE_BY_EPOCH",
                "target={metric: 'loss' at_most: 1}", "target.at_least=2", "data.text.context=5",
                "data.source={file {name: 'a' sha256: '" + std::string(64, '0') + "'}}",
                "data.source[0].file[0].url=http://localhost/a"}));
  for (const std::string_view line :
       {"\nseed: 7", "layers: 3", "heads: 4", "name: \"a b=c\"", "schedule: COSINE_BY_EPOCH",
        "at_least: 2", "[verbatim.text]", "url: \"http://localhost/a\""}) {
    EXPECT_NE(text.find(line), std::string::npos) << line;
  }
  EXPECT_EQ(text.find("at_most"), std::string::npos);
  EXPECT_EQ(text.find("generated_text"), std::string::npos);
  EXPECT_FALSE(TestSpec({"data.records_sha256="}).data().has_records_sha256());
  EXPECT_TRUE(ParseSpec(Edited("seed: 1", ""), "a", std::vector<std::string>{"seed=0"}).ok());
}

TEST(OverrideTest, BlamesTheOverrideAtFault) {
  for (const auto& [assignment, words] : std::vector<std::pair<std::string, std::string_view>>{
           {"seed", "FIELD=VALUE"},
           {"seed=", "seed takes a whole number"},
           {"seed=x", "seed takes a whole number"},
           {"seed=1 split_seed: 2", "also sets split_seed"},
           {"seed.x=1", "has no parts"},
           {"sead=1", "Experiment allows name, description, seed"},
           {"[=1", "unknown field"},
           {"model.gpt.layers=999", "at most 256"},
           {"optimizer.learning_rate=0,1", "comma"},
           {"data.source[0].file=1", "a list of 0"},
       }) {
    ExpectRefused(kTestSpec, {assignment, "name=x"}, "--set " + assignment + ": ", words);
  }
}

}  // namespace
}  // namespace verbatim

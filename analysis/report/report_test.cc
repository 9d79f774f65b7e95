#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/report/run_json.h"
#include "analysis/report/run_report.h"
#include "base/array.h"
#include "base/text.h"
#include "evidence/cite.h"
#include "evidence/diff.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "gtest/gtest.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

void ExpectHas(std::string_view text, std::string_view words) {
  EXPECT_NE(text.find(words), std::string_view::npos) << text << "\nlacks " << words;
}

// Two epochs of two steps, with losses 4, 3, 2 and 1. Only the last validates.
RunInfo TestRun(const std::vector<std::string>& overrides, double val_loss) {
  RunInfo run;
  *run.mutable_spec() = TestSpec(overrides);
  run.set_result("r");
  run.set_steps_per_epoch(2);
  run.set_n_params(11'089'920);
  for (int number = 1; number <= 4; ++number) {
    StepRecord& step = *run.mutable_curve()->add_step();
    step.set_number(number);
    step.set_loss(static_cast<float>(5 - number));
  }
  Metric& metric = *run.mutable_curve()->mutable_step(3)->add_validation();
  metric.set_name("loss");
  metric.set_value(val_loss);
  return run;
}

TEST(TextTest, AnyTextSurvivesJson) {
  const std::string text = std::string("\"\\\n\x1b\x7f\u0085\u2028\u00e9\U0001f600") + '\0';
  const std::string json = JsonText({{"a", text + "\xff"}, {"b", NAN}});
  google::protobuf::Struct parsed;
  ASSERT_TRUE(google::protobuf::json::JsonStringToMessage(json, &parsed).ok()) << json;
  EXPECT_EQ(parsed.fields().at("a").string_value(), text + "\ufffd");
  EXPECT_TRUE(parsed.fields().at("b").has_null_value());
  EXPECT_EQ(Printable(json, "\n"), json);
}

TEST(TextTest, TextStaysTextElsewhere) {
  EXPECT_EQ(Printable("\u00e9\x1b[2J\u009b\xff\r\n", "\n"), "\u00e9\\x1b[2J\\xc2\\x9b\\xff\\x0d\n");
  EXPECT_EQ(ShellWord("seed=7"), "seed=7");
  EXPECT_EQ(ShellWord("it's $(x)"), "'it'\\''s $(x)'");
  EXPECT_EQ(TexText("}\\a_%"), "\\textbraceright{}\\textbackslash{}a\\_\\%");
  EXPECT_EQ(FileNameFor("-../\u00e9-x"), "_____-x");
  EXPECT_EQ(TableText({{"\u00e9", "1"}, {"a\n", "22"}}, "lr"), "\u00e9       1\na\\x0a  22\n");
}

TEST(TextTest, Quantities) {
  EXPECT_EQ(CountText(999) + " " + CountText(11'089'920), "999 11,089,920");
  EXPECT_EQ(BytesText(1023) + " " + BytesText(3 << 29), "1023 B 1.5 GiB");
  EXPECT_EQ(DurationText(59.6) + ", " + DurationText(7300), "1 min 0 s, 2 h 1 min");
}

TEST(RunReportTest, EpochsOverfitAndTarget) {
  const std::string target = "target={metric: 'loss' at_most: 2.25}";
  const std::string json = ResultsJson(TestRun({target}, 2.25)).dump();
  ExpectHas(json, R"("train_losses":[3.5,1.5],"val_losses":[null,2.25])");
  ExpectHas(json, R"("overfit":false,"copies":null,"target_met":true)");
  ExpectHas(RunJson(TestRun({target}, 2.26)).dump(),
            R"("overfit":true,"copies":null,"target_met":false)");
  ExpectHas(TableText(RunRows(TestRun({target, "target.metric=auc"}, 1)), "ll"),
            "not judged: \"auc\" is none of loss");
  ExpectHas(SummaryTable({TestRun({target}, 2.25)}), "11.1M  1.5000  2.2500  0.7500");
}

TEST(RunReportTest, NothingOverfitsInItsFirstEpoch) {
  RunInfo run = TestRun({}, 100);
  run.set_steps_per_epoch(4);
  ExpectHas(RunJson(run).dump(), R"("overfit":false)");
}

TEST(RunReportTest, SpeaksOfTheWeightsThatTheResultHas) {
  RunInfo run =
      TestRun({"target={metric: 'loss' at_most: 2}", "validation.keep_best.lowest=loss"}, 2.5);
  *run.mutable_curve()->mutable_step(1)->add_validation() = run.curve().step(3).validation(0);
  run.mutable_curve()->mutable_step(1)->mutable_validation(0)->set_value(1.75);
  const std::string json = RunJson(run).dump();
  ExpectHas(json, R"("best_step":2)");
  ExpectHas(json, R"("final_train_loss":3.5,"final_val_loss":1.75)");
  ExpectHas(json, R"("target_met":true)");
}

TEST(CitationTest, EveryFormatHasTheFactsAndEscapesTheName) {
  Citation citation = {false, TestSpec({"name=a1} 100%"}), "1d", "2e", "3f",
                       true,  "verbatim verify 1d"};
  for (const char* format : {"bibtex", "latex", "sentence", "json"}) {
    for (const char* fact : {"2e", "3f", "verbatim verify 1d"}) {
      ExpectHas(CitationText(citation, format).value_or(""), fact);
    }
  }
  ExpectHas(*CitationText(citation, "bibtex"), "@misc{verbatim-a1__100_-1d,");
  ExpectHas(*CitationText(citation, "bibtex"), "a1\\textbraceright{} 100\\%}}");
  ExpectHas(*CitationText(citation, "latex"), "\\newcommand{\\verbatimRunAOneOneZeroZero}");
  citation.spec.mutable_data()->add_source()->add_file();
  ExpectHas(*CitationText(citation, "sentence"), "uncommitted changes");
  ExpectHas(*CitationText(citation, "sentence"), "cannot be downloaded");
  EXPECT_FALSE(CitationText(citation, "word").ok());
}

TEST(DifferenceTest, SpecsAndTensors) {
  EXPECT_EQ(SpecDifferences(TestSpec(), TestSpec({"split_seed=42"})), "");
  EXPECT_EQ(SpecDifferences(TestSpec(), TestSpec({"split_seed=1", "name=x"})),
            "Field       In the id  A       B\n"
            "name        no         \"test\"  \"x\"\n"
            "split_seed  yes        42      1\n");
  const Array zero = Array::Of<float>({0, 1, 2}, {3});
  const Array other = Array::Of<float>({-0.0F, 1, 2.5}, {3});
  EXPECT_EQ(TensorDifferences({{"a", zero}, {"b", zero}}, {{"a", zero}, {"b", other}, {"c", zero}}),
            "Tensor  Difference\nb       2 of 3 values, by up to 0.5\nc       only in B\n");
}

}  // namespace
}  // namespace verbatim

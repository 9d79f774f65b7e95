#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "data/agents/code_problems.pb.h"
#include "data/agents/function_calls.pb.h"
#include "data/agents/react_traces.pb.h"
#include "data/passages.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Lt;
using ::testing::Not;

// The characters that carry a loss.
std::vector<std::string> Texts(const Dataset& dataset, Split split) {
  std::vector<std::string> texts;
  for (int64_t i = 0; i < dataset.size(split); ++i) {
    std::vector<int64_t> targets = Row<int64_t>(dataset, split, i, "targets");
    std::erase(targets, kNoTarget);
    texts.push_back(dataset.tokenizer()->Decode(targets));
  }
  return texts;
}

std::vector<std::string> AllTexts(const Dataset& dataset) {
  std::vector<std::string> texts = Texts(dataset, Split::kTrain);
  for (const std::string& text : Texts(dataset, Split::kValidation)) texts.push_back(text);
  return texts;
}

TEST(CodeProblems, WindowsCoverEachCharacterOnceAndEqualTasksShareASplit) {
  Data data;
  Framing& framing = *data.MutableExtension(code_problems)->mutable_framing();
  framing.set_context(8);
  framing.set_train_fraction(0.5);
  const Files files = {{"p.jsonl", R"({"text": "a", "code": "x\r\n\u00e9"}
{"text": "b", "code": "y"}
{"text": "a", "code": "z"})"}};
  for (uint64_t split_seed = 0; split_seed < 8; ++split_seed) {
    const auto dataset = Open(data, files, split_seed);
    EXPECT_THAT(Texts(*dataset, Split::kTrain),
                AnyOf(ElementsAre(" Task: a", "\nx\n?\n", " Task: a", "\nz\n"),
                      ElementsAre(" Task: b", "\ny\n")));
    EXPECT_THAT(Row<int64_t>(*dataset, Split::kTrain, 1, "rounds"), ElementsAre(1));
  }
  EXPECT_THAT(Decode(data, {{"p.jsonl", "\n{\"text\": \"a\"}"}}),
              HasSubstr("p.jsonl:2: the key \"code\""));
  EXPECT_THAT(Decode(data, {{"p.jsonl", "\n"}}), HasSubstr("p.jsonl: the file is empty"));
  const std::string russian = absl::StrReplaceAll(files[0].bytes, {{"\"a\"", "\"задача\""}});
  EXPECT_THAT(TryOpen(data, {{"p.jsonl", russian}}).status().message(), HasSubstr("not ASCII"));
  std::string deep = "{\"text\": ";
  deep.append(100'000, '[');
  EXPECT_THAT(Decode(data, {{"p.jsonl", deep}}), HasSubstr("p.jsonl:1: this is no whole JSON"));
}

class Traces : public testing::Test {
 protected:
  Traces() {
    config_.mutable_framing()->set_context(64);
    config_.mutable_framing()->set_passage_length(6);
    for (int i = 0; i < 10; ++i) {
      absl::StrAppend(&text_, i, " Claim: c", i, "\nThought 1: t\nAction 1: Search[x]\n",
                      "Observation 1: Could not find x\n\nThought 2: u\nAction 2: Search[y]\n",
                      "Observation 2: Pages for logged out editors learn more. page ", i / 2,
                      " goes on\nThought 3: v\nAction 3: \n\nFinish[NO]\nObservation 3: done\n",
                      "{'answer': 'NO'}\n-----------\n");
    }
  }

  Data data_;
  ReactTraces& config_ = *data_.MutableExtension(react_traces);
  std::string text_;
};

TEST_F(Traces, AnExampleEndsBeforeTheActionThatLabelsIt) {
  const auto dataset = Open(data_, {{"t.txt", text_}});
  EXPECT_EQ(dataset->size(Split::kTrain), 8 * 3);
  EXPECT_THAT(AllTexts(*dataset),
              IsSupersetOf({": c3\nThink: t\nAct: ",
                            ": c3\nThink: t\nAct: Search[x]\nObs: Could \nThink: u\nAct: "}));
  const Arrays batch = dataset->Batch(Split::kValidation, std::vector<int64_t>{0, 1, 2});
  EXPECT_THAT(Values<int64_t>(batch, "labels"), ElementsAre(0, 0, 2));
  EXPECT_THAT(Values<int64_t>(batch, "rounds"), ElementsAre(0, 1, 2));
}

TEST_F(Traces, NoPassageOfValidationIsKnownToTraining) {
  config_.set_task(ReactTraces::RETRIEVAL);
  const auto dataset = Open(data_, {{"t.txt", text_}});
  const Passages passages = Passages::From(dataset->shape().shared).value();
  EXPECT_THAT(passages.tokens.shape, ElementsAre(5, 6));
  EXPECT_EQ(dataset->tokenizer()->Decode(passages.tokens.values<int64_t>().first(5)), "page ");
  EXPECT_EQ(passages.trained, 4);
  EXPECT_THAT(Values<int64_t>(WholeSplit(*dataset, Split::kTrain), "passages"), Each(Lt(4)));
  EXPECT_THAT(Values<int64_t>(WholeSplit(*dataset, Split::kValidation), "passages"),
              ElementsAre(4, 4));
}

TEST_F(Traces, BrokenEpisodesAreRefused) {
  const auto error = [&](const std::string& text) { return Decode(data_, {{"t.txt", text}}); };
  EXPECT_EQ(error("\xEF\xBB\xBF" + absl::StrReplaceAll(text_, {{"\n", "\r\n"}})), error(text_));
  EXPECT_THAT(error("Thought 1: t\n"), HasSubstr("t.txt:1: a thought comes before"));
  EXPECT_THAT(error("1 Claim: c\nThought 1: t\nObservation 1: o\n"), HasSubstr("t.txt:3"));
  EXPECT_THAT(error("1 Claim: c\nThought 1: t\n"), HasSubstr("the end of t.txt"));
  EXPECT_THAT(error("Some prose.\n"), HasSubstr("no line starts an episode"));
}

class Calls : public testing::Test {
 protected:
  Calls() {
    FunctionCalls& config = *data_.MutableExtension(function_calls);
    config.set_offered(3);
    config.mutable_framing()->set_context(64);
    config.mutable_framing()->set_train_fraction(0.5);
    for (int i = 0; i < 9; ++i) {  // The last repeats the first.
      absl::StrAppend(&files_[0].bytes, R"({"id": "c)", i, R"(", "question": [[{"content": "do )",
                      i % 8,
                      R"("}]], "function": [{"name": "g", "description": "no"}, {"name": "f)",
                      i % 8, R"(", "description": "yes"}]})", "\n");
      absl::StrAppend(&files_[1].bytes, R"({"id": "c)", i, R"(", "ground_truth": [{"f)", i % 8,
                      R"(": {"n": [1.5, 2], "skip": ["", 1], "a": [["x", true]]}}]})", "\n");
    }
  }

  Data data_;
  Files files_ = {{"questions.json", ""}, {"answers.json", ""}};
};

TEST_F(Calls, TheOfferHoldsTheRightFunctionTheCasesOwnAndOthersOfItsSplit) {
  const auto dataset = Open(data_, files_);
  EXPECT_EQ(dataset->size(Split::kTrain) + dataset->size(Split::kValidation), 8);
  EXPECT_THAT(AllTexts(*dataset), Contains("do 3\nf3(a=[\"x\", True], n=1.5)\n"));
  for (int64_t i = 0; i < 4; ++i) {
    const auto row = [&](const char* name) {
      return Row<int64_t>(*dataset, Split::kValidation, i, name);
    };
    // Training's functions are 0 to 3, and g, which is never right, comes last.
    EXPECT_THAT(row("offered"), IsSupersetOf({row("passages")[0], int64_t{8}}));
    EXPECT_THAT(row("offered"), ElementsAre(Not(Lt(4)), testing::Gt(row("offered")[0]), 8));
    EXPECT_THAT(dataset->tokenizer()->Decode(row("queries")), Not(HasSubstr("f")));
  }
  EXPECT_EQ(Decode(data_, {files_[1], files_[0]}), Decode(data_, files_));
}

TEST_F(Calls, CasesThatDoNotMatchAreRefused) {
  EXPECT_THAT(Decode(data_, {files_[0]}), HasSubstr("the case c0 has no answer"));
  EXPECT_THAT(Decode(data_, {files_[0], files_[0]}), HasSubstr("questions.json:1: this id has"));
  files_[1].bytes = absl::StrReplaceAll(files_[1].bytes, {{"f2", "h"}});
  EXPECT_THAT(Decode(data_, files_), HasSubstr("the case c2 calls h, which"));
}

}  // namespace
}  // namespace verbatim

#include "pipeline/train/trainer.h"

#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <set>
#include <string>
#include <vector>

#include "base/registry.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "pipeline/spec/spec.h"
#include "pipeline/train/sample.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::string_view kSpec = R"pb(
  seed: 0
  model {
    [verbatim.gpt] { layers: 1 width: 8 heads: 2 positions: 8 }
  }
  data {
    [verbatim.generated_text] { context: 8 characters: 500 }
  }
  training { epochs: 4 steps_per_epoch: 3 batch_size: 6 }
  optimizer {
    learning_rate: 0.01
    schedule: COSINE_BY_EPOCH
    adamw {}
  }
  validation { sample_size: 4 }
)pb";

struct Prepared {
  explicit Prepared(const std::vector<std::string>& overrides = {})
      : spec(ParseSpec(kSpec, "test", overrides).value()) {
    const Reader reader = Registry<Reader>::Find("verbatim.generated_text").value();
    dataset = reader.open(spec.data(), reader.decode(spec.data(), {}).value(), 42).value();
    created = Trainer::Create(spec, *dataset);
  }

  Trainer& trainer() const { return *created.value(); }

  absl::Status Finish() const {
    while (!trainer().finished()) VERBATIM_RETURN_IF_ERROR(trainer().Step({}));
    return absl::OkStatus();
  }

  Experiment spec;
  std::unique_ptr<Dataset> dataset;
  absl::StatusOr<std::unique_ptr<Trainer>> created;
};

TEST(Plan, TheRateFollowsHalfACosineByEpoch) {
  const Prepared run;
  for (int64_t step = 1; step <= 12; ++step) {
    const int64_t epoch = (step - 1) / 3;
    const double cosine = std::cos(std::numbers::pi * static_cast<double>(epoch) / 4);
    EXPECT_NEAR(run.trainer().plan().LearningRate(step), 0.01 * (0.1 + (0.45 * (1 + cosine))),
                1e-17);
  }
}

TEST(Plan, AnEpochTakesNoExampleTwiceAndTheNextIsShuffledAnew) {
  const Prepared run({"training.steps_per_epoch=0", "training.shards=2"});
  const Plan& plan = run.trainer().plan();
  ASSERT_EQ(plan.steps_per_epoch(), 391 / 6);
  std::set<int64_t> seen;
  for (int64_t step = 1; step <= plan.steps_per_epoch(); ++step) {
    for (const int64_t shard : {0, 1}) {
      for (const int64_t example : plan.TrainingExamples(step, shard)) seen.insert(example);
    }
  }
  EXPECT_EQ(seen.size(), 390);
  EXPECT_NE(plan.TrainingExamples(1, 0), plan.TrainingExamples(plan.steps_per_epoch() + 1, 0));
}

TEST(Plan, ValidatesOnASpreadSampleAndAtTheEndOnEverything) {
  const Prepared run;
  EXPECT_THAT(run.trainer().plan().ValidationExamples(3), ElementsAre(0, 3, 6, 9));
  EXPECT_EQ(run.trainer().plan().ValidationExamples(12).size(), 12);
}

TEST(Trainer, ShardsChangeOnlyTheRounding) {
  const Prepared whole;
  ASSERT_EQ(whole.Finish(), absl::OkStatus());
  for (const char* shards : {"training.shards=2", "training.shards=3", "training.shards=6"}) {
    const Prepared cut({shards});
    ASSERT_EQ(cut.Finish(), absl::OkStatus());
    for (int i = 0; i < 12; ++i) {
      const StepRecord& expected = whole.trainer().curve().step(i);
      EXPECT_NEAR(cut.trainer().curve().step(i).loss(), expected.loss(), 1e-5);
      EXPECT_NEAR(cut.trainer().curve().step(i).grad_norm(), expected.grad_norm(), 1e-5);
    }
    EXPECT_NEAR(cut.trainer().curve().step(11).validation(0).value(),
                whole.trainer().curve().step(11).validation(0).value(), 1e-5);
  }
}

TEST(Trainer, ASpecThatDoesNotFitIsRefusedByField) {
  const auto refusal = [](const std::vector<std::string>& overrides) {
    const absl::Status status = Prepared(overrides).created.status();
    return absl::IsInvalidArgument(status) ? std::string(status.message()) : "not refused";
  };
  EXPECT_THAT(refusal({"training.shards=4"}), StartsWith("training.shards is 4"));
  EXPECT_THAT(refusal({"training.batch_size=392"}), HasSubstr("only 391 training examples"));
  EXPECT_THAT(refusal({"training.steps_per_epoch=66"}), HasSubstr("only 65 batches"));
  EXPECT_THAT(refusal({"model.gpt.heads=3"}), StartsWith("model.gpt.heads is 3"));
  EXPECT_THAT(refusal({"model.gpt.positions=7"}), StartsWith("model.gpt.positions is 7"));
  EXPECT_THAT(refusal({"target.metric=auc", "target.at_least=1"}), HasSubstr("loss, accuracy"));
  EXPECT_THAT(refusal({"model.gpt.width=16384", "model.gpt.layers=256"}),
              HasSubstr("does not fit"));
}

TEST(Trainer, ALossThatIsNotFiniteNamesItsStep) {
  const Prepared run({"optimizer.learning_rate=1e30"});
  const absl::Status status = run.Finish();
  EXPECT_TRUE(absl::IsOutOfRange(status));
  EXPECT_THAT(status.message(), StartsWith("step 2: the training loss is"));
}

TEST(Trainer, AnotherModelsStateIsRefusedAndChangesNothing) {
  const Prepared run;
  const Prepared wider({"model.gpt.positions=9"});
  const std::string before = run.trainer().StateDigest();
  EXPECT_THAT(run.trainer().Restore(wider.trainer().State(), {}).message(),
              HasSubstr("model/positions.weight of shape [8, 8]"));
  const Prepared further;
  ASSERT_EQ(further.trainer().Step({}), absl::OkStatus());
  EXPECT_FALSE(run.trainer().Restore(further.trainer().State(), {}).ok());
  EXPECT_EQ(run.trainer().StateDigest(), before);
}

TEST(Sample, DependsOnItsSeedUnlessItIsGreedy) {
  const Prepared run;
  const auto sample = [&](uint64_t seed, double temperature) {
    std::string text;
    EXPECT_EQ(SampleText(run.spec, *run.dataset, run.trainer().Weights(),
                         {"A prompt longer than the context", 20, temperature, seed},
                         [&](std::string_view piece) { text += piece; }),
              absl::OkStatus());
    return text;
  };
  EXPECT_EQ(sample(1, 1).size(), 20);
  EXPECT_EQ(sample(1, 1), sample(1, 1));
  EXPECT_NE(sample(1, 1), sample(2, 1));
  EXPECT_EQ(sample(1, 0), sample(2, 0));
}

}  // namespace
}  // namespace verbatim

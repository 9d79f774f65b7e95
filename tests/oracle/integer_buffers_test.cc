// A model's counters and masks are part of its state, on any device.
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <memory>
#include <string>

#include "base/registry.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "models/network.h"
#include "pipeline/spec/test_spec.h"
#include "pipeline/train/trainer.h"

namespace verbatim {
namespace {

using testing::ElementsAre;

class Counter : public Network {
 public:
  Loss TrainingLoss(const Batch& /*batch*/) override {
    passes_.add_(1);
    odd_.copy_(odd_.logical_not());
    return {weight_.masked_fill(mask_, 0).mul(passes_).square().sum(), 1};
  }
  void Evaluate(const Batch& /*batch*/, Tally& tally) override {
    tally.Add("loss", passes_.item<int>());
  }
  Metrics Summarize(const Tally& tally) const override { return {{"loss", tally.Total("loss")}}; }

 private:
  at::Tensor weight_ = register_parameter("weight", at::ones({3}));
  at::Tensor passes_ = register_buffer("passes", at::zeros({}, at::kInt));
  at::Tensor odd_ = register_buffer("odd", at::zeros({1}, at::kBool));
  at::Tensor mask_ = register_buffer("mask", at::arange(3, at::kLong).eq(1));
};

class IntegerBuffers : public testing::Test {
 protected:
  IntegerBuffers() {
    Registry<ModelFamily>::Add(
        "verbatim.gpt", {[](const Model&, const DataShape&) {
          return absl::StatusOr<std::shared_ptr<Network>>(std::make_shared<Counter>());
        }});
    const Reader reader = Registry<Reader>::Find("verbatim.generated_text").value();
    dataset_ = reader.open(spec_.data(), reader.decode(spec_.data(), {}).value(), 42).value();
  }

  std::unique_ptr<Trainer> After(int steps, const std::string& device = "cpu") const {
    auto trainer = Trainer::Create(spec_, *dataset_, {.device = device}).value();
    for (int i = 0; i < steps; ++i) EXPECT_EQ(trainer->Step({}), absl::OkStatus());
    return trainer;
  }

  const Experiment spec_ = TestSpec({"training.shards=2"});
  std::unique_ptr<Dataset> dataset_;
};

TEST_F(IntegerBuffers, ChangeOnceAStepHoweverManyShardsThereAre) {
  const auto trainer = After(3);
  const Arrays weights = trainer->Weights();
  EXPECT_THAT(weights.at("passes").values<int64_t>(), ElementsAre(3));
  EXPECT_THAT(weights.at("odd").values<uint8_t>(), ElementsAre(1));
  EXPECT_THAT(weights.at("mask").values<uint8_t>(), ElementsAre(0, 1, 0));
  // Both shards of the first step saw one pass, and two of three weights.
  EXPECT_EQ(trainer->curve().step(0).loss(), 2);
}

TEST_F(IntegerBuffers, ResumeOnAnotherDevice) {
  const auto first = After(1, "cuda:0");
  for (const char* device : {"cpu", "cuda:0"}) {
    const auto resumed = After(0, device);
    ASSERT_EQ(resumed->Restore(first->State(), first->curve()), absl::OkStatus());
    ASSERT_EQ(resumed->Step({}), absl::OkStatus());
    EXPECT_EQ(resumed->StateDigest(), After(2)->StateDigest()) << device;
  }
}

}  // namespace
}  // namespace verbatim

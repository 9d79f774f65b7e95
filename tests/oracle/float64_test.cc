// Reproducibly wrong is still wrong. Every experiment's model runs a second time in stock LibTorch,
// in float64 and from the same initial weights, and must agree within float32's rounding.
#include <torch/library.h>
#include <torch/optim/adamw.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/extension.h"
#include "base/registry.h"
#include "golden/fresh_run.h"
#include "gtest/gtest.h"
#include "models/learner.h"
#include "models/network.h"
#include "numerics/buffer.h"
#include "pipeline/catalogue/catalogue.h"

namespace verbatim {
namespace {

at::Tensor Doubles(const Array& array) { return AsBatch({{"", array}}).at("").to(at::kDouble); }

// Stock LibTorch would draw other dropout masks, so in this program it draws Verbatim's.
numerics::RandomAddress next_mask;

at::Tensor& DrawMask(at::Tensor& mask, double probability,
                     std::optional<at::Generator> /*generator*/) {  // NOLINT: the op's signature.
  std::vector<float> values(mask.numel());
  numerics::RandomStream(next_mask).FillBernoulli(probability, values);
  ++next_mask.draw;
  return mask.copy_(Doubles(Array::Of(values, mask.sizes().vec())));
}

TORCH_LIBRARY_IMPL(aten, CPU, library) { library.impl("bernoulli_.float", DrawMask); }

std::vector<std::string> Experiments() {
  std::vector<std::string> names;
  for (const auto& [name, text] : BuiltIn().experiments) names.push_back(name);
  return names;
}

std::vector<std::string> LanguageModels() {
  std::vector<std::string> names = Experiments();
  std::erase_if(names, [](const std::string& name) {
    return !absl::EndsWith(name, "_mini") ||
           FreshRun::Start(BuiltInSpec(name).value())->dataset->tokenizer() == nullptr;
  });
  return names;
}

class Float64 : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    numerics::PoisonNewBuffers(true);
    Experiment spec = BuiltInSpec(GetParam()).value();
    if (!IsMini()) {
      // The model at its real size, on two of its twin's examples, which need no files.
      *spec.mutable_data() = BuiltInSpec(GetParam() + "_mini")->data();
      spec.mutable_training()->set_batch_size(2);
      spec.mutable_training()->set_shards(1);
    }
    run_ = FreshRun::Start(spec).value();
    stock_ = Registry<ModelFamily>::Find(ChosenExtension(spec.model()))
                 ->create(spec.model(), run_.dataset->shape())
                 .value();
    stock_->to(at::kDouble);
    const Arrays weights = run_.trainer->Weights();
    for (const auto& parameter : stock_->named_parameters()) {
      parameter->detach().copy_(Doubles(weights.at(parameter.key())));
    }
  }

  static bool IsMini() { return absl::EndsWith(GetParam(), "_mini"); }

  Arrays Shard(int64_t step, int64_t shard) const {
    return run_.dataset->Batch(Split::kTrain, run_.trainer->plan().TrainingExamples(step, shard));
  }

  numerics::RandomAddress Address(int64_t step, int64_t shard) const {
    return {run_.spec.seed(), numerics::Purpose::kTraining, static_cast<uint64_t>(step),
            static_cast<uint64_t>(shard)};
  }

  // Adds the shard's gradient to the stock model's.
  Loss StockBackward(int64_t step, int64_t shard) const {
    const Arrays arrays = Shard(step, shard);
    next_mask = Address(step, shard);
    Batch batch = AsBatch(arrays);
    for (auto& [name, tensor] : batch) {
      if (tensor.is_floating_point()) tensor = tensor.to(at::kDouble);
    }
    Loss loss = stock_->TrainingLoss(batch);
    loss.sum.backward();
    return loss;
  }

  FreshRun run_;
  std::shared_ptr<Network> stock_;
};

TEST_P(Float64, LossAndGradients) {
  Learner learner =
      Learner::Create(run_.spec.model(), run_.dataset->shape(), run_.spec.seed(), 2).value();
  const Gradient ours = learner.Differentiate(Shard(1, 0), Address(1, 0)).value();
  const Loss exact = StockBackward(1, 0);
  EXPECT_EQ(ours.terms, exact.terms);
  EXPECT_NEAR(ours.loss_sum, exact.sum.item<double>(), 1e-6 * ours.loss_sum);
  const auto parameters = stock_->parameters();
  ASSERT_EQ(parameters.size(), ours.by_parameter.size());
  double worst = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const at::Tensor grad = parameters[i].grad().flatten();
    const at::Tensor error =
        Doubles(Array::View<float>(ours.by_parameter[i], {grad.numel()})) - grad;
    const double relative = error.norm().item<double>() / grad.norm().item<double>();
    EXPECT_LT(relative, 5e-6) << learner.parameters()[i].name;
    worst = std::max(worst, relative);
  }
  RecordProperty("worst_relative_error", testing::PrintToString(worst));
}

// The whole loop: shards, clipping, the schedule and LibTorch's own AdamW.
TEST_P(Float64, TheCurve) {
  const Optimizer& config = run_.spec.optimizer();
  torch::optim::AdamW optimizer(stock_->parameters(),
                                torch::optim::AdamWOptions()
                                    .betas({config.adamw().beta1(), config.adamw().beta2()})
                                    .eps(config.adamw().epsilon())
                                    .weight_decay(config.adamw().weight_decay()));
  const Plan& plan = run_.trainer->plan();
  for (int64_t step = 1; step <= (IsMini() ? plan.steps_per_epoch() + 5 : 3); ++step) {
    optimizer.zero_grad();
    double loss = 0;
    double terms = 0;
    for (int shard = 0; shard < run_.spec.training().shards(); ++shard) {
      const Loss part = StockBackward(step, shard);
      loss += part.sum.item<double>();
      terms += static_cast<double>(part.terms);
    }
    double squares = 0;
    for (const at::Tensor& p : stock_->parameters()) {
      squares += p.mutable_grad().div_(terms).square().sum().item<double>();
    }
    const double norm = std::sqrt(squares);
    if (config.clip_norm() > 0 && norm > config.clip_norm()) {
      for (const at::Tensor& p : stock_->parameters()) p.grad().mul_(config.clip_norm() / norm);
    }
    optimizer.param_groups()[0].options().set_lr(plan.LearningRate(step));
    optimizer.step();

    ASSERT_EQ(run_.trainer->Step({}), absl::OkStatus());
    const StepRecord& ours = *run_.trainer->curve().step().rbegin();
    ASSERT_NEAR(ours.loss(), loss / terms, 1e-5 * ours.loss()) << "step " << step;
    ASSERT_NEAR(ours.grad_norm(), norm, 1e-4 * norm) << "step " << step;
  }
}

class Causal : public Float64 {};

TEST_P(Causal, NoScoreDependsOnALaterToken) {
  stock_->eval();
  const Arrays arrays = Shard(1, 0);
  const at::Tensor tokens = AsBatch(arrays).at("tokens").clone();
  const at::Tensor before = stock_->NextTokenScores(tokens);
  const int64_t middle = tokens.size(1) / 2;
  tokens.select(1, middle).add_(1);
  const at::Tensor after = stock_->NextTokenScores(tokens);
  EXPECT_TRUE(before.slice(1, 0, middle).equal(after.slice(1, 0, middle)));
  EXPECT_FALSE(before.select(1, -1).equal(after.select(1, -1)));
}

INSTANTIATE_TEST_SUITE_P(Every, Float64, testing::ValuesIn(Experiments()),
                         [](const auto& info) { return info.param; });

INSTANTIATE_TEST_SUITE_P(Every, Causal, testing::ValuesIn(LanguageModels()),
                         [](const auto& info) { return info.param; });

size_t CountParameters(const char* experiment, const DataShape& data) {
  const Learner learner = Learner::Create(BuiltInSpec(experiment)->model(), data, 0, 1).value();
  size_t count = 0;
  for (const Parameter& parameter : learner.parameters()) count += parameter.values.size();
  return count;
}

TEST(Parameters, AreAsManyAsPublished) {
  EXPECT_EQ(CountParameters("nanogpt_12m", {.vocabulary = 128, .context = 64}), 11'089'920);
  EXPECT_EQ(
      CountParameters("anomaly_ae", {.height = 28, .width = 28, .channels = 1, .classes = 10}),
      302'872);
  EXPECT_EQ(CountParameters("micro_dlrm_1m",
                            {.numbers = 16, .categories = {943, 1682, 21}, .classes = 2}),
            22'977);
}

}  // namespace
}  // namespace verbatim

// What the author of a model in C++ can choose: a kernel of their own, and attention's dropout.
#include <ATen/Functions.h>

#include <memory>
#include <string>
#include <vector>

#include "base/registry.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "models/network.h"
#include "numerics/torch/portable_scope.h"
#include "numerics/torch/typed_op.h"
#include "pipeline/spec/test_spec.h"
#include "pipeline/train/trainer.h"

namespace verbatim {
namespace {

at::Tensor Sevens(const at::Tensor& x) { return at::full_like(x, 7); }
at::Tensor Eights() { return at::full({2}, 8.0); }

const bool kRegistered = numerics::RegisterPortableOps(
    {{"erf", numerics::Typed<Sevens>}, {"hann_window", numerics::Typed<Eights>}});

TEST(OwnKernel, TakesThePlaceOfOursInEveryForm) {
  const at::Tensor x = at::zeros({1});
  {
    const numerics::PortableScope scope;
    at::Tensor out = at::empty({0});
    for (const at::Tensor& y : {x.erf(), x.clone().erf_(), at::erf_out(out, x)})
      EXPECT_EQ(y.item<float>(), 7);
    EXPECT_EQ(at::hann_window(2).sum().item<float>(), 16);
  }
  EXPECT_EQ(x.erf().item<float>(), 0);
  EXPECT_EQ(at::hann_window(2).sum().item<float>(), 1);
}

class Attends : public Network {
 public:
  Loss TrainingLoss(const Batch& /*batch*/) override {
    const at::Tensor y = at::scaled_dot_product_attention(x_, x_, x_, {}, /*dropout_p=*/0.5);
    route = y.grad_fn()->name();
    return {y.square().sum(), 1};
  }
  void Evaluate(const Batch& /*batch*/, Tally& tally) override { tally.Add("loss", 1); }
  Metrics Summarize(const Tally& tally) const override { return {{"loss", tally.Total("loss")}}; }

  inline static std::string route;

 private:
  at::Tensor x_ = register_parameter("x", at::randn({2, 2, 9, 4}));
};

std::string StateAfterTwoSteps(const std::vector<std::string>& overrides,
                               const std::string& device = "cpu") {
  [[maybe_unused]] static const bool added = Registry<ModelFamily>::Add(
      "verbatim.gpt", {[](const Model&, const DataShape&) {
        return absl::StatusOr<std::shared_ptr<Network>>(std::make_shared<Attends>());
      }});
  const Experiment spec = TestSpec(overrides);
  const Reader reader = Registry<Reader>::Find("verbatim.generated_text").value();
  const auto dataset = reader.open(spec.data(), reader.decode(spec.data(), {}).value(), 42).value();
  const auto trainer = Trainer::Create(spec, *dataset, {.device = device}).value();
  for (int i = 0; i < 2; ++i) EXPECT_EQ(trainer->Step({}), absl::OkStatus());
  return trainer->StateDigest();
}

TEST(AttentionDropout, IsFusedOnlyIfTheSpecAsks) {
  const std::string unfused = StateAfterTwoSteps({"numerics_revision=2"});
  EXPECT_THAT(Attends::route, testing::Not(testing::HasSubstr("FlashAttention")));
  const std::string fused = StateAfterTwoSteps({"fused_attention_dropout=true"});
  EXPECT_THAT(Attends::route, testing::HasSubstr("FlashAttention"));
  EXPECT_NE(fused, unfused);
  EXPECT_EQ(StateAfterTwoSteps({"fused_attention_dropout=true"}, "cuda:0"), fused);
}

}  // namespace
}  // namespace verbatim

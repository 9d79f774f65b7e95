// Each portable op, forward and backward, against stock LibTorch in float64.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/Reduction.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_scaled_dot_product_attention_math.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cstdint>
#include <fstream>
#include <functional>
#include <future>
#include <numbers>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/corrections.h"
#include "numerics/routines.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/op_check.h"
#include "numerics/torch/op_table.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using ::testing::HasSubstr;

TEST(PortableOps, Products) {
  const Function mm = [](const Tensors& x) { return x[0].mm(x[1]); };
  Check(mm, {Random({1, 1}), Random({1, 1})});
  Check(mm, {Random({37, 801}), Random({801, 203})}, 32);
  Check(mm, {Random({3, 0}), Random({0, 5})});
  Check(mm, {With(Random({7, 5}), 8, kInfinity), Random({5, 19})});
  const Function addmm = [](const Tensors& x) { return at::addmm(x[0], x[1], x[2]); };
  Check(addmm, {Random({23}), Random({131, 17}), Random({17, 23})});
  Check(addmm, {With(Random({5, 1}), 2, -kInfinity), Random({5, 3}), Random({3, 9})});
  Check([](const Tensors& x) { return x[0].bmm(x[1]); },
        {Random({5, 47, 33}), Random({5, 33, 51})});
}

TEST(PortableOps, AddmmIsMmThenAdd) {
  const Tensors x = {Random({33}), Random({13, 900}), Random({900, 33})};
  const auto both = [&] {
    const PortableScope scope(RandomAddress{});
    return Tensors{at::addmm(x[0], x[1], x[2]), x[1].mm(x[2]) + x[0]};
  }();
  EXPECT_TRUE(both[0].equal(both[1]));
}

TEST(PortableOps, UnderTheFirstRevisionStridedAttentionKeepsItsRoute) {
  const at::Tensor x = Strided(Random({1, 2, 7, 5}));
  const PortableScope scope(RandomAddress{});
  const at::Tensor newest = at::scaled_dot_product_attention(x, x, x);
  const RevisionScope first(1);
  const at::Tensor unfused = std::get<0>(at::_scaled_dot_product_attention_math(x, x, x));
  EXPECT_TRUE(at::scaled_dot_product_attention(x, x, x).equal(unfused));
  EXPECT_FALSE(newest.equal(unfused));
}

TEST(PortableOps, Attention) {
  for (const bool causal : {false, true}) {
    const Function attend = [=](const Tensors& x) {
      return at::scaled_dot_product_attention(x[0], x[1], x[2], {}, 0, causal);
    };
    Check(attend, {Random({2, 3, 101, 9}), Random({2, 3, 101, 9}), Random({2, 3, 101, 9})}, 32);
    Check(attend, {Random({1, 2, 7, 5}), Random({1, 2, 53, 5}), Random({1, 2, 53, 5})}, 32);
    Check(attend, {Random({1, 1, 53, 3}), Random({1, 1, 5, 3}), Random({1, 1, 5, 3})}, 32);
  }
}

TEST(PortableOps, AttentionWithDropoutAndARowThatSeesNothing) {
  const at::Tensor x = Random({1, 2, 7, 5}).requires_grad_();
  const at::Tensor visible = x.new_ones({7, 7}, at::kBool).tril(-1);
  const at::Tensor exact = at::scaled_dot_product_attention(x, x, x, visible);
  at::Tensor ours;
  {
    const PortableScope scope(RandomAddress{});
    ours = at::scaled_dot_product_attention(x, x, x, visible, /*dropout_p=*/1e-12);
    ours.sum().backward();
  }
  ExpectClose(ours, exact.to(at::kDouble), 32);
  EXPECT_TRUE(x.grad().isfinite().all().item<bool>());
}

// Strided inputs take LibTorch's route, through addmm.
TEST(PortableOps, LinearHasTheBitsOfItsParts) {
  const Function linear = [](const Tensors& t) { return at::linear(t[0], t[1], t[2]); };
  Check(linear, {Random({3, 50, 21}), Random({9, 21}), Random({9})}, 32);
  Check(linear, {Random({70, 8}), Random({1, 8}), Random({1})}, 32);
  Check([](const Tensors& t) { return at::linear(t[0], t[1]); }, {Random({5, 3}), Random({4, 3})});
}

TEST(PortableOps, AttentionDoesNotHideAnInfinity) {
  const at::Tensor finite = Random({1, 1, 4, 3});
  const at::Tensor values = With(Random({1, 1, 4, 3}), 0, kInfinity);
  const at::Tensor ours = [&] {
    const PortableScope scope(RandomAddress{});
    return at::scaled_dot_product_attention(finite, finite, values, {}, 0, true);
  }();
  const at::Tensor keys = finite.to(at::kDouble);
  ExpectClose(
      ours, at::scaled_dot_product_attention(keys, keys, values.to(at::kDouble), {}, 0, true), 16);
}

TEST(PortableOps, ReluAndSigmoid) {
  for (const Function& function : {Function([](const Tensors& x) { return x[0].relu(); }),
                                   Function([](const Tensors& x) { return x[0].sigmoid(); })}) {
    Check(function, {Random({301, 67}, 10)}, 8, kSaturating);
    Check(function, {With(With(With(Random({9}), 1, -kInfinity), 2, kInfinity), 3, 0)}, 8);
  }
}

TEST(PortableOps, BinaryCrossEntropy) {
  const at::Tensor targets = Random({67, 9}, 1).abs();
  for (const int64_t reduction : {at::Reduction::None, at::Reduction::Mean, at::Reduction::Sum}) {
    const Function loss = [&](const Tensors& x) {
      return at::binary_cross_entropy_with_logits(x[0], targets.to(x[0].dtype()), {}, {},
                                                  reduction);
    };
    const double smallest = reduction == at::Reduction::Mean ? kSaturating / 603 : kSaturating;
    Check(loss, {Random({67, 9}, 30)}, 16, smallest);
    Check(loss, {With(Random({67, 9}), 4, kInfinity)}, 16, smallest);
  }
}

TEST(PortableOps, Gelu) {
  const Function gelu = [](const Tensors& x) { return at::gelu(x[0]); };
  Check(gelu, {Random({301, 67}, 1)}, 8);
  // Far out, float64's own 1 + erf has no digits left.
  Check(gelu, {Random({1003}, 15)}, 8, 1e-8);
  Check(gelu, {With(With(Random({9}), 1, -kInfinity), 2, -1e30)}, 8);
}

TEST(PortableOps, GeluKeepsItsRelativeAccuracyInTheTail) {
  const at::Tensor x = Random({5000}, 8);
  const at::Tensor ours = at::empty({5000});
  ActiveRoutines().map({Formula::kGelu, 5000, Data(ours), Data(x)});
  const at::Tensor exact = x.to(at::kDouble).mul(-1 / std::numbers::sqrt2).erfc() * x / 2;
  EXPECT_LT(((ours - exact) / exact).abs().max().item<double>(), 3e-6);
}

TEST(PortableOps, Softmax) {
  for (const int64_t dim : {0, -1}) {
    for (const Function& function :
         {Function([=](const Tensors& x) { return x[0].softmax(dim); }),
          Function([=](const Tensors& x) { return x[0].log_softmax(dim); })}) {
      Check(function, {Random({129, 3, 67}, 5)});
      Check(function, {Random({5, 17}, 5).add(1e4)});
      Check(function, {With(With(Random({5, 17}), 3, -kInfinity), 40, kInfinity)});
    }
  }
}

TEST(PortableOps, LayerNorm) {
  const Function affine = [](const Tensors& x) { return at::layer_norm(x[0], {37}, x[1], x[2]); };
  Check(affine, {Random({7, 131, 37}), Random({37}), Random({37})});
  const Function bare = [](const Tensors& x) { return at::layer_norm(x[0], {3, 5}); };
  Check(bare, {Random({4, 3, 5})});
  Check(bare, {With(Random({4, 3, 5}), 17, kInfinity)});
}

TEST(PortableOps, SumsAndMeans) {
  for (const std::vector<int64_t>& dims : {std::vector<int64_t>{0}, {1}, {-1}, {0, 2}, {1, 2}}) {
    Check([&](const Tensors& x) { return x[0].sum(dims, true); }, {Random({131, 5, 77})});
    Check([&](const Tensors& x) { return x[0].mean(dims); },
          {With(Random({3, 5, 7}), 9, kInfinity)});
  }
  Check([](const Tensors& x) { return x[0].sum(); }, {Random({301, 333}).add(1)});
  Check([](const Tensors& x) { return x[0].mean(); }, {Random({})});
}

TEST(PortableOps, CrossEntropy) {
  const at::Tensor targets = With(Indices({203}, 19), 5, -100);
  for (const int64_t reduction : {at::Reduction::None, at::Reduction::Mean, at::Reduction::Sum}) {
    const Function loss = [&](const Tensors& x) {
      return at::cross_entropy_loss(x[0], targets, {}, reduction);
    };
    Check(loss, {Random({203, 19}, 6)});
    Check(loss, {With(Random({203, 19}), targets[0].item<int64_t>(), -kInfinity)});
  }
}

TEST(PortableOps, Embedding) {
  const at::Tensor indices = Indices({13, 41}, 301);
  Check([&](const Tensors& x) { return at::embedding(x[0], indices, /*padding_idx=*/7); },
        {With(Random({301, 131}), 200, kInfinity)});
}

TEST(PortableOps, Arithmetic) {
  Check([](const Tensors& x) { return (((x[0] + x[1]) * x[0]) - x[2]).div(x[1].neg() - 3); },
        {With(Random({201, 177}), 5, kInfinity), Random({201, 177}), Random({177})});
}

TEST(PortableOps, AdamWFollowsItsDefinition) {
  const at::Tensor weight = Random({1001});
  const at::Tensor mean = weight.new_zeros({1001});
  const at::Tensor square = mean.clone();
  at::Tensor w = weight.to(at::kDouble);
  at::Tensor m = mean.to(at::kDouble);
  at::Tensor v = m.clone();
  for (int step = 0; step < 5; ++step) {
    const at::Tensor grad = With(Random({1001}), 0, 0);
    ActiveRoutines().adam(1001, {{0.5F, 0}, 0.125F, 0.75F, 0.25F, 2, 0x1p-20F, 0.875F, 0.25F},
                          Data(grad), Data(weight), Data(mean), Data(square));
    const at::Tensor g = grad.to(at::kDouble) / 2;
    m = (m * 0.875) + (g * 0.125);
    v = (v * 0.75) + (g * g * 0.25);
    w = (w * 0.875) - (m * 0.25 / ((v.sqrt() * 2) + 0x1p-20));
  }
  ExpectClose(weight, w, 8);
}

TEST(PortableOps, DropoutDependsOnItsAddressAlone) {
  const at::Tensor ones = Random({101, 99}).fill_(1);
  const auto masks = [](const at::Tensor& x, uint64_t step) {
    const PortableScope scope(RandomAddress{.step = step});
    return Tensors{at::dropout(x, 0.25, true), at::dropout(x, 0.25, true)};
  };
  const Tensors first = masks(ones, 1);
  EXPECT_NEAR(first[0].eq(0).sum().item<double>() / 9999, 0.25, 0.02);
  EXPECT_NEAR(first[0].mean().item<double>(), 1, 0.03);
  EXPECT_TRUE(first[0].equal(masks(Strided(ones), 1)[0]));
  EXPECT_FALSE(first[0].equal(first[1]));
  EXPECT_FALSE(first[0].equal(masks(ones, 2)[0]));
}

std::string Refusal(const std::function<void()>& body) {
  try {
    const PortableScope scope(RandomAddress{});
    body();
  } catch (const RefusedOp& refusal) {
    return refusal.what();
  }
  return "not refused";
}

TEST(PortableScope, RefusesByOpAndTypeWithAWayRound) {
  const at::Tensor x = Random({3, 3});
  EXPECT_THAT(
      Refusal([&] { at::special_airy_ai(x); }),
      testing::ContainsRegex("aten::special_airy_ai has no portable kernel.*numerics=NATIVE"));
  EXPECT_THAT(Refusal([&] { x.to(at::kBFloat16).exp(); }),
              HasSubstr("aten::exp in half precision"));
  EXPECT_THAT(Refusal([&] { x.to(at::kComplexFloat).sin(); }), HasSubstr("view_as_real"));
  EXPECT_THAT(Refusal([&] { x.to_sparse().mm(x); }), HasSubstr("use dense ones"));
  EXPECT_NO_THROW(at::special_airy_ai(x));  // The scope has ended.
}

TEST(PortableScope, RefusesInTheBackwardPassToo) {
  const at::Tensor y = Random({3}).to(at::kBFloat16).requires_grad_().exp().to(at::kFloat).sum();
  EXPECT_THAT(Refusal([&] { y.backward(); }), HasSubstr("aten::mul"));
}

TEST(PortableScope, ThePipelineRefusesDrawsThatAResumeCouldNotRepeat) {
  EXPECT_THAT(Refusal([] { at::randn({2}, at::detail::createCPUGenerator(1)); }),
              HasSubstr("a generator of its own"));
  EXPECT_THAT(Refusal([] { std::async(std::launch::async, [] { at::randn({2}); }).get(); }),
              HasSubstr("a thread of its own"));
}

TEST(PortableScope, AnInnerScopeDrawsOnFromThePipelinesAddress) {
  const auto second_draw = [](bool nested) {
    const PortableScope scope(RandomAddress{.seed = 5});
    at::rand({3});
    std::optional<PortableScope> inner;
    if (nested) inner.emplace();
    return at::rand({3});
  };
  EXPECT_TRUE(second_draw(true).equal(second_draw(false)));
}

TEST(PortableScope, EveryEntryNamesAnOpAndIsInTheDocs) {
  std::stringstream docs;
  docs << std::ifstream("docs/ops.md").rdbuf();
  std::set<std::string> known;
  for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
    if (const auto op = c10::Dispatcher::singleton().findSchema(name))
      known.insert({c10::toString(name), "aten::" + std::string(Stem(op->schema())) + ".*"});
  }
  for (const auto& [file, names] : PortableOpsByFile()) {
    for (const std::string& name : names) {
      EXPECT_TRUE(known.contains("aten::" + name)) << name << " in " << file;
      EXPECT_TRUE(absl::StrContains(docs.view(), "`" + name.substr(0, name.find('.')) + "`"))
          << name << " needs //tools/reference:write";
    }
  }
}

}  // namespace
}  // namespace verbatim::numerics

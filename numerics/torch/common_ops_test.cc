// What common models use beyond the shipped ones: activations, norms, indexing, reductions, losses.
#include <ATen/core/List.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/binary_cross_entropy.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/glu.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/gru.h>
#include <ATen/ops/hardsigmoid.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/instance_norm.h>
#include <ATen/ops/kl_div.h>
#include <ATen/ops/l1_loss.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/mish.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/one_hot.h>
#include <ATen/ops/pad.h>
#include <ATen/ops/prelu.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/relu6.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/selu.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/smooth_l1_loss.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "numerics/torch/fused_lstm.h"
#include "numerics/torch/op_check.h"

namespace verbatim::numerics {
namespace {

// An expression in the tensors x and y, with its text.
#define CASE(...) \
  {#__VA_ARGS__,  \
   [&](const at::Tensor& x, [[maybe_unused]] const at::Tensor& y) { return __VA_ARGS__; }}

using Cases =
    std::map<std::string, std::function<at::Tensor(const at::Tensor&, const at::Tensor&)>>;

void CheckEach(const Cases& cases, const Tensors& inputs, double ulps) {
  for (const auto& [text, expression] : cases) {
    SCOPED_TRACE(text);
    // The zero gives y a gradient where the expression has no use for it.
    const Function function = [&](const Tensors& in) {
      return expression(in[0], in[1]) + (in[1].sum() * 0);
    };
    const bool saturates = absl::StrContains(text, "sigmoid_") || absl::StrContains(text, "tanh");
    EXPECT_NO_THROW(saturates ? Check(function, inputs, ulps, kSaturating)
                              : Check(function, inputs, ulps));
  }
}

// tests/ops holds these to stock PyTorch sample by sample. Here they meet threads and the GPU.
TEST(CommonOps, GeneralOps) {
  CheckEach(
      {
          CASE(x.erf() + y.atan2(x)),
          CASE(x.add(y, 0.3).addcmul(x, y, 2).lerp(y, 0.7)),
          CASE(at::conv3d(x.reshape({1, 2, 10, 10, 18}),
                          y.flatten().narrow(0, 0, 108).reshape({2, 2, 3, 3, 3}), {}, 1, 1)),
          CASE(at::upsample_bicubic2d(x.reshape({2, 2, 30, 30}), {47, 19}, false)),
          CASE(at::max_pool2d(x.reshape({2, 2, 30, 30}), 3, 2, 0, 1, true)),
          CASE(at::grid_sampler(x.reshape({2, 2, 30, 30}), y.reshape({2, 30, 30, 2}), 0, 0, false)),
          CASE(at::scaled_dot_product_attention(x.reshape({1, 2, 60, 30}),
                                                y.reshape({1, 2, 60, 30}),
                                                y.reshape({1, 2, 60, 30}), x.detach() > -1)),
      },
      {Random({60, 60}), Random({60, 60}, 1)}, 64);
}

TEST(CommonOps, Activations) {
  CheckEach(
      {
          CASE(x.tanh()),
          CASE(at::silu(x)),
          CASE(at::gelu(x, "tanh")),
          CASE(at::relu6(x * 3)),
          CASE(at::leaky_relu(x, 0.1)),
          CASE(at::elu(x)),
          CASE(at::selu(x)),
          CASE(at::softplus(x * 9)),
          CASE(at::log_sigmoid(x)),
          CASE(at::mish(x)),
          CASE(at::hardsigmoid(x)),
          CASE(at::hardswish(x)),
          CASE(at::glu(x)),
          CASE(at::prelu(x, y[0])),
          CASE((x + y).relu_()),
          CASE((x + y).sigmoid_()),
      },
      {Random({301, 34}, 4), Random({301, 34})}, 16);
}

TEST(CommonOps, Functions) {
  CheckEach(
      {
          CASE(x.exp()),
          CASE(x.expm1()),
          CASE(x.abs().log()),
          CASE(x.abs().log1p()),
          CASE(x.abs().sqrt()),
          CASE((x.abs() + 1).rsqrt()),
          CASE(x.sin()),
          CASE(x.cos()),
          CASE(x.pow(3)),
          CASE(x.square()),
          CASE((x.abs() + 1).pow(-1.5)),
          CASE((x.abs() + 1).reciprocal()),
          CASE(x.clamp(-1, 2)),
          CASE(x.clamp_min(0)),
          CASE(x.maximum(y)),
          CASE(x.minimum(y)),
          CASE(1 - x),
          CASE(at::where(x > y, x, y * 2)),
          CASE(x.cumsum(1)),
      },
      {Random({31, 33}, 4), Random({31, 33})}, 16);
}

TEST(CommonOps, Norms) {
  CheckEach(
      {
          CASE(at::group_norm(x, 2, y[0], y[1])),
          CASE(at::group_norm(x, 3)),
          CASE(at::instance_norm(x, y[0], y[1], {}, {}, true, 0.1, 1e-5, false)),
          CASE(at::rms_norm(x, {6}, y[0], 1e-6)),
          CASE(x / x.norm(2, {1}, true)),
          CASE(at::cosine_similarity(x, x * x, 1)),
      },
      {Random({3, 6, 5, 6}), Random({2, 6})}, 32);
}

TEST(CommonOps, Reductions) {
  CheckEach(
      {
          CASE(x.amax({0, 2})),
          CASE(x.max()),
          CASE(x.amin(1)),
          CASE(std::get<0>(x.max(1))),
          CASE(std::get<0>(x.min(0))),
          CASE(x.var(1, true, false)),
          CASE(x.std()),
          CASE(x.logsumexp({1})),
          CASE(at::linalg_vector_norm(x, 1, at::IntArrayRef(2))),
          CASE(x.sum({1})),
          CASE(std::get<0>(x.topk(3))),
          CASE(std::get<0>(x.sort(1))),
      },
      {Random({7, 9, 11}), Random({1})}, 16);
}

TEST(CommonOps, IndexingAndPadding) {
  const at::Tensor index = Indices({2, 9}, 9);
  CheckEach(
      {
          CASE(x.index_select(1, index[0])),
          CASE(x.flatten(1).index_select(0, index[1])),
          CASE(x.index({index})),
          CASE(x.index_add(1, index[0], y)),
          CASE(x.gather(0, index.unsqueeze(2))),
          CASE(x.scatter_add(1, index[0].view({9, 1}).expand({9, 9, 9}), y)),
          CASE(x.index_put({index[0]}, y, true)),
          CASE(x.masked_select(y > 0)),
          CASE(x * at::one_hot(index[0], 9)),
          CASE(x.flip({1})),
          CASE(x.roll(2, 1)),
          CASE(x.repeat({2, 1, 3})),
          CASE(at::cat({x, y}, 1)),
          CASE(at::stack({x, y}, -1)),
          CASE(at::pad(x, {1, 2})),
          CASE(at::pad(x, {1, 2}, "reflect")),
          CASE(at::pad(x, {1, 2, 3, 0}, "reflect")),
          CASE(at::pad(x, {1, 2}, "replicate")),
          CASE(at::pad(x, {1, 2, 3, 0}, "replicate")),
          CASE(at::upsample_nearest2d(x.unsqueeze(0), {20, 18})),
      },
      {Random({9, 9, 9}), Random({9, 9, 9})}, 16);
}

TEST(CommonOps, LargeCopies) {
  CheckEach(
      {
          CASE(at::cat({x, y}, 1)),
          CASE(at::stack({x, y}, -1)),
          CASE(x.transpose(0, 2).contiguous()),
          CASE(x.narrow(1, 3, 30).clone()),
      },
      {Random({37, 41, 23}), Random({37, 41, 23})}, 0.5);
}

TEST(CommonOps, Losses) {
  const at::Tensor labels = Indices({21}, 9);
  const at::Tensor shares = Random({21, 9}, 1).abs();
  const at::Tensor weights = Random({9}).abs();
  CheckEach(
      {
          CASE(at::mse_loss(x, y)),
          CASE(at::l1_loss(x, y)),
          CASE(at::smooth_l1_loss(x, y, at::Reduction::Sum, 0.5)),
          CASE(at::huber_loss(x, y, at::Reduction::None, 1.5)),
          CASE(at::binary_cross_entropy(x.sigmoid(), shares.to(x.dtype()))),
          CASE(at::binary_cross_entropy_with_logits(x, shares.to(x.dtype()), weights.to(x.dtype()),
                                                    weights.to(x.dtype()) * 3)),
          CASE(at::kl_div(x.log_softmax(1), shares.to(x.dtype()))),
          CASE(at::cross_entropy_loss(x, labels, weights.to(x.dtype()))),
          CASE(at::cross_entropy_loss(x, labels, {}, at::Reduction::Mean, -100, 0.1)),
          CASE(at::cross_entropy_loss(x.reshape({3, 7, 9}).transpose(1, 2), labels.view({3, 7}))),
      },
      {Random({21, 9}), Random({21, 9})}, 32);
}

TEST(CommonOps, EmbeddingBags) {
  const at::Tensor ids = Indices({40}, 13);
  const at::Tensor starts = at::arange(5).div(2, "floor").mul(9);  // Some bags are empty.
  const at::Tensor weights = Random({40});
  CheckEach(
      {
          CASE(std::get<0>(at::embedding_bag(x, ids, starts))),
          CASE(std::get<0>(at::embedding_bag(x, ids, starts, false, /*mode=*/1))),
          CASE(std::get<0>(at::embedding_bag(x, ids, starts, false, 0, false, weights.to(x.dtype()),
                                             /*include_last_offset=*/false))),
      },
      {Random({13, 19}), Random({1})}, 16);
}

TEST(CommonOps, RecurrentLayers) {
  const auto stock = [](const Tensors& t) {
    const at::Tensor zeros = t[0].new_zeros({1, t[0].size(1), t[2].size(1)});
    const at::TensorList weights = at::TensorList(t).slice(1);
    return weights[0].size(0) == 4 * t[2].size(1)
               ? std::get<0>(
                     at::lstm(t[0], {zeros, zeros}, weights, true, 1, 0, true, false, false))
               : std::get<0>(at::gru(t[0], zeros, weights, true, 1, 0, true, false, false));
  };
  const auto tensors = [](int64_t steps, int64_t gates) {
    return Tensors{Random({steps, 13, 5}), Random({gates * 11, 5}, 0.5),
                   Random({gates * 11, 11}, 0.5), Random({gates * 11}), Random({gates * 11})};
  };
  for (const int64_t gates : {3, 4}) Check(stock, tensors(9, gates), 32);
  for (const int64_t steps : {1, 9}) {
    Check([](const Tensors& t) { return FusedLstm(t[0], {t[1], t[2], t[3], t[4]}); },
          tensors(steps, 4), 32);
  }
}

TEST(CommonOps, AFusedLstmRefusesASecondDerivative) {
  const at::Tensor x = Random({3, 2, 5}).requires_grad_();
  const LstmWeights weights = {Random({8, 5}), Random({8, 2}), Random({8}), Random({8})};
  const PortableScope scope(RandomAddress{});
  const at::Tensor loss = FusedLstm(x, weights).sum();
  EXPECT_THROW(loss.backward({}, /*retain_graph=*/true, /*create_graph=*/true), c10::Error);
}

TEST(CommonOps, TopKTakesTheFirstOfEquals) {
  const at::Tensor scores = With(Random({40}).zero_(), 30, 1);
  const PortableScope scope(RandomAddress{});
  const at::Tensor chosen = std::get<1>(scores.topk(3));
  EXPECT_EQ(std::vector(chosen.data_ptr<int64_t>(), chosen.data_ptr<int64_t>() + 3),
            (std::vector<int64_t>{30, 0, 1}));
}

TEST(CommonOps, TanhKeepsItsRelativeAccuracy) {
  const at::Tensor x = Random({9000}, 1.5).pow(3);
  const at::Tensor exact = x.to(at::kDouble).tanh();
  const at::Tensor ours = [&] {
    const PortableScope scope(RandomAddress{});
    return x.tanh();
  }();
  EXPECT_LT(((ours - exact) / exact).abs().max().item<double>(), 3e-7);
}

TEST(CommonOps, RandomFactoriesDrawFromTheScope) {
  const auto draw = [](uint64_t step) {
    const PortableScope scope(RandomAddress{.step = step});
    return at::stack({at::rand({999}), at::randn({999}), at::randint(3, 10, {999}).to(at::kFloat)});
  };
  const at::Tensor values = draw(1);
  EXPECT_TRUE(values.equal(draw(1)));
  EXPECT_FALSE(values.eq(draw(2)).all(1).any().item<bool>());
  EXPECT_EQ(values[2].min().item<float>(), 3);
  EXPECT_EQ(values[2].max().item<float>(), 9);
}

}  // namespace
}  // namespace verbatim::numerics

// Convolutions, batch norm and pooling.
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/avg_pool1d.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/hardtanh.h>
#include <ATen/ops/max_pool1d.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_linear1d_backward.h>
#include <ATen/ops/upsample_nearest1d.h>
#include <torch/csrc/autograd/function.h>

#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/runtime.h"
#include "numerics/torch/fused_batch_norm.h"
#include "numerics/torch/op_check.h"

namespace verbatim::numerics {
namespace {

struct Conv {
  std::vector<int64_t> input;
  std::vector<int64_t> weight;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t groups = 1;
  bool transposed = false;
  int64_t output_padding = 0;
};

void CheckConvolution(const Conv& c, double ulps) {
  SCOPED_TRACE(testing::Message() << "weights of " << at::IntArrayRef(c.weight));
  const auto each = [&](int64_t value) { return std::vector<int64_t>(c.input.size() - 2, value); };
  Check(
      [&](const Tensors& x) {
        return at::convolution(x[0], x[1], x[2], each(c.stride), each(c.padding), each(c.dilation),
                               c.transposed, each(c.output_padding), c.groups);
      },
      {Random(c.input), Random(c.weight),
       Random({c.transposed ? c.weight[1] * c.groups : c.weight[0]})},
      ulps);
}

TEST(ImageOps, Convolution) {
  for (const Conv& c : {
           Conv{{5, 3, 33, 31}, {19, 3, 3, 3}, 1, 1},
           Conv{{3, 20, 9, 12}, {33, 20, 3, 3}, 2, 1},
           Conv{{4, 1, 40, 21}, {16, 1, 10, 4}, 2, 1},
           Conv{{9, 29, 17, 16}, {7, 29, 1, 1}},
           Conv{{2, 17, 7, 8}, {5, 17, 1, 1}, 2},
           Conv{{2, 4, 11, 9}, {5, 4, 3, 2}, 1, 3, 2},
           Conv{{2, 6, 7, 7}, {9, 2, 3, 3}, 1, 1, 1, 3},
           Conv{{3, 5, 41}, {7, 5, 4}, 3, 2},
           Conv{{3, 58, 9, 13}, {58, 1, 3, 3}, 1, 1, 1, 58},
           Conv{{3, 11, 16, 15}, {11, 1, 3, 3}, 2, 1, 1, 11},
           Conv{{2, 9, 5, 6}, {9, 7, 2, 2}, 2, 0, 1, 1, true},
           Conv{{2, 6, 5, 4}, {6, 2, 3, 3}, 2, 1, 1, 2, true, 1},
           Conv{{2, 5, 4, 3}, {5, 1, 4, 4}, 2, 1, 1, 5, true},
       }) {
    CheckConvolution(c, 32);
  }
}

TEST(ImageOps, WinogradConvolution) {
  for (const Conv& c :
       {Conv{{17, 17, 11, 13}, {35, 17, 3, 3}, 1, 1}, Conv{{2, 400, 4, 4}, {64, 400, 3, 3}, 1, 1},
        Conv{{1, 16, 3, 5}, {16, 16, 3, 3}, 1, 1},
        Conv{{2, 18, 6, 7}, {18, 33, 3, 3}, 1, 1, 1, 1, true}}) {
    CheckConvolution(c, 96);
  }
}

TEST(ImageOps, ResultsAreLaidOutAsInStockLibTorch) {
  const at::Tensor x = Random({2, 3, 5, 5});
  const at::Tensor last = x.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor weight = Random({4, 3, 3, 3});
  const PortableScope scope(RandomAddress{});
  EXPECT_TRUE(at::conv2d(x, weight).is_contiguous());
  EXPECT_TRUE(at::conv2d(last, weight).relu().is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_TRUE(at::conv2d(last, weight).equal(at::conv2d(x, weight)));
}

TEST(ImageOps, BatchNorm) {
  for (const bool training : {true, false}) {
    const at::Tensor mean = Random({7});
    const at::Tensor variance = Random({7}).abs().add(0.5);
    const Function norm = [&](const Tensors& x) {
      return at::batch_norm(x[0], x[1], x[2], mean.to(x[0].dtype()).clone(),
                            variance.to(x[0].dtype()).clone(), training, 0.1, 1e-5, false);
    };
    Check(norm, {Random({9, 7, 23, 21}), Random({7}), Random({7})}, 32);
    Check(norm, {Random({5, 7}), Random({7}), Random({7})}, 32);
  }
}

TEST(ImageOps, BatchNormKeepsRunningStatisticsFarFromZero) {
  const at::Tensor x = Random({40, 3, 9, 9}).add(1000);
  Tensors ours = {Random({3}), Random({3}).abs()};
  const Tensors exact = {ours[0].to(at::kDouble), ours[1].to(at::kDouble)};
  at::batch_norm(x.to(at::kDouble), {}, {}, exact[0], exact[1], true, 0.25, 1e-5, false);
  {
    const PortableScope scope(RandomAddress{});
    at::batch_norm(x, {}, {}, ours[0], ours[1], true, 0.25, 1e-5, false);
  }
  ExpectClose(ours[0], exact[0], 4);
  ExpectClose(ours[1], exact[1], 4);
}

TEST(ImageOps, FusingABatchNormChangesNoBit) {
  for (const bool with_residual : {false, true}) {
    const Tensors inputs = {Random({6, 13, 9, 11}), Random({13}), Random({13}),
                            Random({6, 13, 9, 11})};
    const Tensors used(inputs.begin(), inputs.end() - (with_residual ? 0 : 1));
    const Function fused = [&](const Tensors& x) {
      return FusedBatchNorm(x[0], {x[1], x[2], {}, {}}, with_residual ? x[3] : at::Tensor(),
                            {0, 2});
    };
    const Function apart = [&](const Tensors& x) {
      const at::Tensor y = at::batch_norm(x[0], x[1], x[2], {}, {}, true, 0.1, 1e-5, false);
      return at::hardtanh(with_residual ? y + x[3] : y, 0, 2);
    };
    Check(fused, used, 32);
    const PortableScope scope(RandomAddress{});
    const Tensors expected = Differentiate(apart, used, inputs[3]);
    const Tensors actual = Differentiate(fused, used, inputs[3]);
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(actual[i].equal(expected[i])) << i;
  }
}

TEST(ImageOps, AFusedBatchNormRefusesASecondDerivative) {
  const at::Tensor x = Random({4, 3, 2, 2}).requires_grad_();
  const BatchNormArguments arguments = {Random({3}), Random({3}), {}, {}};
  const PortableScope scope(RandomAddress{});
  const at::Tensor loss = FusedBatchNorm(x, arguments, {}, {0, 2}).sum();
  EXPECT_THROW(loss.backward({}, /*retain_graph=*/true, /*create_graph=*/true), c10::Error);
}

TEST(ImageOps, FusingAConvolutionWithItsBatchNormChangesNoBit) {
  const int threads = Threads();
  SetThreads(2);
  for (const bool depthwise : {false, true}) {
    const int64_t out = depthwise ? 37 : 41;
    const int64_t side = depthwise ? 3 : 1;
    const int64_t stride = depthwise ? 2 : 1;
    const Tensors inputs = {Random({8, 37, 91, 93}), Random({out, depthwise ? 1 : 37, side, side}),
                            Random({out}), Random({out})};
    const auto convolve = [&](const Tensors& x) {
      return at::conv2d(x[0], x[1], {}, stride, side / 2, 1, depthwise ? 37 : 1);
    };
    const Function apart = [&](const Tensors& x) {
      return FusedBatchNorm(convolve(x), {x[2], x[3], {}, {}}, {}, {0, 2});
    };
    const Function fused = [&](const Tensors& x) {
      at::Tensor y = FusedConvolutionNorm(x[0], {x[1], stride, {side / 2, side / 2}, depthwise},
                                          {x[2], x[3], {}, {}}, {0, 2});
      EXPECT_EQ(y.grad_fn()->name(), "ConvolutionNormBackward");
      return y;
    };
    const at::Tensor grad = Random(convolve(inputs).sizes());
    const PortableScope scope(RandomAddress{});
    const Tensors expected = Differentiate(apart, inputs, grad);
    const Tensors actual = Differentiate(fused, inputs, grad);
    for (size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(actual[i].equal(expected[i])) << i;
  }
  SetThreads(threads);
}

TEST(ImageOps, Pooling) {
  const at::Tensor x = Random({5, 11, 19, 22});
  Check([](const Tensors& in) { return at::max_pool2d(in[0], 2); }, {x});
  Check([](const Tensors& in) { return at::max_pool2d(in[0], 3, 2, 1); }, {x.round()});  // Ties.
  Check([](const Tensors& in) { return at::max_pool1d(in[0].flatten(2), 3, 2); }, {x});
  Check([](const Tensors& in) { return at::avg_pool2d(in[0], {3, 2}, 2, 1); }, {x});
  Check([](const Tensors& in) { return at::avg_pool2d(in[0], 3, 1, 1, false, false); }, {x});
  Check([](const Tensors& in) { return at::avg_pool1d(in[0].flatten(2), 4); }, {x});
  Check([](const Tensors& in) { return at::adaptive_avg_pool2d(in[0], {4, 7}); }, {x});
  Check([](const Tensors& in) { return at::adaptive_avg_pool2d(in[0], {1, 1}); }, {x});
}

TEST(ImageOps, ResizingTakesOnlyItsOwnNumberOfDimensions) {
  const at::Tensor x = Random({2, 3, 4, 4});
  const PortableScope scope(RandomAddress{});
  EXPECT_THROW(at::upsample_nearest1d(x, at::IntArrayRef{8, 8}), c10::Error);
  EXPECT_THROW(at::upsample_linear1d_backward(x.select(3, 0), {4}, {2, 3, 2, 2}, false),
               c10::Error);
}

}  // namespace
}  // namespace verbatim::numerics

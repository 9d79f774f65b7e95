// The ops that compute places from sizes, against stock LibTorch over seeded random sizes.
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/pad.h>
#include <ATen/ops/pixel_shuffle.h>
#include <ATen/ops/upsample_nearest2d.h>

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/corrections.h"
#include "numerics/torch/op_check.h"

namespace verbatim::numerics {
namespace {

using Pair = std::vector<int64_t>;

class RandomSizesTest : public testing::TestWithParam<int> {
 protected:
  int64_t Draw(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  Pair DrawTwo(int64_t least, int64_t most) { return {Draw(least, most), Draw(least, most)}; }
  at::Tensor Images(int64_t channels, int64_t least, int64_t most) {
    return Random({Draw(1, 2), channels, Draw(least, most), Draw(least, most)});
  }

 private:
  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
};

TEST_P(RandomSizesTest, Convolution) {
  const int64_t groups = Draw(1, 3);
  const int64_t in = Draw(1, 3);
  const int64_t out = Draw(1, 3);
  const Pair kernel = DrawTwo(1, 4);
  const Pair stride = DrawTwo(1, 3);
  const Pair padding = DrawTwo(0, 3);
  const Pair dilation = DrawTwo(1, 2);
  const bool transposed = Draw(0, 1) == 1;
  const Pair extra = {transposed ? Draw(0, stride[0] - 1) : 0,
                      transposed ? Draw(0, stride[1] - 1) : 0};
  Check(
      [&](const Tensors& x) {
        return at::convolution(x[0], x[1], x[2], stride, padding, dilation, transposed, extra,
                               groups);
      },
      {Images(groups * in, 7, 14),
       Random({groups * (transposed ? in : out), transposed ? out : in, kernel[0], kernel[1]}),
       Random({groups * out})},
      64);
}

TEST_P(RandomSizesTest, Pooling) {
  const Pair kernel = DrawTwo(1, 4);
  const Pair stride = DrawTwo(1, 4);
  const Pair padding = {Draw(0, kernel[0] / 2), Draw(0, kernel[1] / 2)};
  const Pair dilation = DrawTwo(1, 2);
  const Pair size = DrawTwo(1, 40);
  const bool count_padding = Draw(0, 1) == 1;
  const at::Tensor images = Images(Draw(1, 3), 7, 30);
  Check([&](const Tensors& x) { return at::max_pool2d(x[0], kernel, stride, padding, dilation); },
        {images});
  Check(
      [&](const Tensors& x) {
        return at::avg_pool2d(x[0], kernel, stride, padding, /*ceil_mode=*/false, count_padding);
      },
      {images});
  Check([&](const Tensors& x) { return at::adaptive_avg_pool2d(x[0], size); }, {images});
}

TEST_P(RandomSizesTest, PaddingAndMoves) {
  const std::vector<int64_t> sides = {Draw(-2, 4), Draw(0, 4), Draw(0, 4), Draw(-2, 4)};
  const at::Tensor images = Images(4, 7, 12);
  for (const char* mode : {"constant", "reflect", "replicate"})
    Check([&](const Tensors& x) { return at::pad(x[0], sides, mode); }, {images});
  Check([](const Tensors& x) { return at::pixel_shuffle(x[0], 2); }, {images});
  const int64_t dim = Draw(0, 3);
  const int64_t shift = Draw(-9, 9);
  const int64_t step = Draw(1, 3);
  const at::Tensor index = Indices({Draw(1, 9)}, images.size(dim));
  Check(
      [&](const Tensors& x) {
        return x[0].roll(shift, dim).index_select(dim, index).slice(3, 0, -1, step).flip({dim});
      },
      {images.repeat({1, 1, 1, 2})});
}

// Stock LibTorch picks other pixels in float64 than in float32, so float32 is the reference. The
// gradient is of whole numbers, whose sums are exact in any order.
void ExpectStockUpsampling(const Pair& from, const Pair& to, std::optional<double> scale = {}) {
  SCOPED_TRACE(testing::Message() << at::IntArrayRef(from) << " to " << at::IntArrayRef(to));
  const Function upsample = [&](const Tensors& x) {
    return at::upsample_nearest2d(x[0], to, scale, scale);
  };
  const at::Tensor images = Random({2, 2, from[0], from[1]});
  const at::Tensor grad = Random({2, 2, to[0], to[1]}, 9).round();
  const Tensors stock = Differentiate(upsample, {images}, grad);
  const PortableScope scope(RandomAddress{});
  const Tensors ours = Differentiate(upsample, {images}, grad);
  for (size_t i = 0; i < stock.size(); ++i) EXPECT_TRUE(ours[i].equal(stock[i])) << i;
}

TEST_P(RandomSizesTest, NearestUpsampling) {
  for (int i = 0; i < 10; ++i) ExpectStockUpsampling(DrawTwo(1, 90), DrawTwo(1, 260));
  const Pair from = DrawTwo(2, 50);
  const int64_t tenths = Draw(5, 40);
  ExpectStockUpsampling(from, {from[0] * tenths / 10, from[1] * tenths / 10},
                        static_cast<double>(tenths) / 10);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSizesTest, testing::Range(0, 12));

TEST(CorrectionsTest, TheFirstRevisionStopsOnlyWhereItsUpsamplingGradientWasWrong) {
  ExpectStockUpsampling({62, 3}, {224, 6});
  const RevisionScope first(1);
  ExpectStockUpsampling({56, 3}, {224, 6});
  EXPECT_THROW(ExpectStockUpsampling({62, 3}, {224, 6}), CorrectedCase);
}

}  // namespace
}  // namespace verbatim::numerics

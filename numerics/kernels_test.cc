// Every kernel gives the scalar reference's bits on each instruction set and thread count. The
// shapes are odd, and large enough that threads split them.
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/attention.h"
#include "numerics/batch_norm.h"
#include "numerics/buffer.h"
#include "numerics/image/convolution.h"
#include "numerics/image/pooling.h"
#include "numerics/isa/routines.h"
#include "numerics/layer_norm.h"
#include "numerics/matmul.h"
#include "numerics/random.h"
#include "numerics/reduce.h"
#include "numerics/runtime.h"

namespace verbatim::numerics {
namespace {

using Floats = std::vector<float>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Floats Random(int64_t count, uint32_t draw, float range = 2) {
  Floats values(count);
  RandomStream({.draw = draw}).FillUniform(-range, range, values);
  return values;
}

// Processors differ in a NaN's sign and payload, and a run that meets one stops.
uint32_t Bits(float value) { return std::isnan(value) ? ~0U : std::bit_cast<uint32_t>(value); }

void ExpectSameBitsEverywhere(const std::function<Floats()>& compute) {
  PoisonNewBuffers(true);
  ASSERT_TRUE(SetIsa("scalar"));
  SetThreads(1);
  const Floats reference = compute();
  for (const std::string& isa : AvailableIsas()) {
    ASSERT_TRUE(SetIsa(isa));
    for (const int threads : {1, 2, 3, 8}) {
      if (isa == "scalar" && threads != 3) continue;
      SetThreads(threads);
      const Floats values = compute();
      ASSERT_EQ(values.size(), reference.size());
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(Bits(values[i]), Bits(reference[i]))
            << isa << " on " << threads << " threads, value " << i << " of " << values.size();
      }
    }
  }
}

TEST(Kernels, MatrixProduct) {
  struct Shape {
    int64_t m, n, k;
  };
  for (const auto [m, n, k] :
       {Shape{1, 1, 1}, Shape{5, 7, 3}, Shape{6, 16, 384}, Shape{2, 9, 385}, Shape{55, 201, 67},
        Shape{101, 133, 50}, Shape{13, 43, 1201}, Shape{3, 4, 0}, Shape{0, 4, 3}}) {
    const Floats a = Random((2 * m * k) + 2, 1);
    const Floats b = Random((2 * k * n) + 2, 2);
    const Floats bias = Random(n, 3);
    const std::vector<MatrixView> lefts = {{&a[1], k, 1}, {&a[1], 1, m}, {&a[1], 2 * k, 2}};
    const std::vector<MatrixView> rights = {{&b[1], n, 1}, {&b[1], 1, k}, {&b[1], 0, 2}};
    for (size_t layout = 0; layout < 9; ++layout) {
      SCOPED_TRACE(testing::Message() << m << "x" << n << "x" << k << ", layout " << layout);
      ExpectSameBitsEverywhere([&] {
        Floats out = Random(m * (n + 3), 4);  // What lies between the rows must stay.
        Multiply({.m = m,
                  .n = n,
                  .k = k,
                  .a = lefts[layout / 3],
                  .b = rights[layout % 3],
                  .out = out.data(),
                  .out_stride = n + 3,
                  .bias = layout % 2 == 0 ? bias.data() : nullptr,
                  .accumulate = layout % 4 == 1});
        return out;
      });
    }
  }
}

TEST(Kernels, MatrixProductFollowsTheDocumentedOrder) {
  const Floats a = Random(770, 1);
  const Floats b = Random(770, 2);
  Floats chains(3, 0);  // 770 terms make blocks of 257, 257 and 256.
  for (int i = 0; i < 770; ++i) chains[i / 257] = std::fma(a[i], b[i], chains[i / 257]);
  float out = 0;
  Multiply({.m = 1, .n = 1, .k = 770, .a = {a.data(), 0, 1}, .b = {b.data(), 1, 1}, .out = &out});
  EXPECT_EQ(out, (chains[0] + chains[1]) + chains[2]);
}

// The outputs of every routine on one row, joined.
Floats AllRoutines(const Floats& x) {
  const Routines& r = ActiveRoutines();
  const int64_t n = std::ssize(x);
  const Floats g = Random(n, 5);
  const Floats w = Random(n, 6);
  Floats all = {r.sum(n, x.data()), r.dot(n, x.data(), g.data())};
  Floats out(n + 1, 7);  // The last value must stay.
  const auto keep = [&](const Floats& values) {
    all.insert(all.end(), values.begin(), values.end());
  };
  for (const auto binary : {r.add, r.subtract, r.times, r.relu_backward, r.silu_backward,
                            r.sigmoid_backward, r.gelu_backward, r.log_softmax_backward}) {
    binary(n, g.data(), x.data(), out.data());
    keep(out);
  }
  for (const auto unary :
       {r.relu, r.root, r.exp, r.tanh, r.silu, r.sigmoid, r.gelu, r.log_softmax}) {
    unary(n, x.data(), out.data());
    keep(out);
  }
  r.scale(n, 0.3F, x.data(), out.data());
  r.add_scaled(n, 0.7F, x.data(), out.data());
  keep(out);
  r.clamp(n, {0, 1}, x.data(), out.data());
  keep(out);
  r.clamp_backward(n, {0, 1}, g.data(), x.data(), out.data());
  keep(out);
  r.softmax(n, 0.3F, x.data(), out.data());
  keep(out);
  r.softmax_backward(n, 0.3F, g.data(), x.data(), out.data());
  keep(out);
  const Moments moments = r.layer_norm(n, 1e-5F, x.data(), w.data(), g.data(), out.data());
  keep(out);
  Floats grad_weight = w;
  r.layer_norm_backward(n, moments, g.data(), x.data(), w.data(), out.data(), grad_weight.data());
  keep(out);
  keep(grad_weight);
  Floats mean(n, 0);
  Floats square(n, 0);
  Floats update_square(n, 0);
  for (const Floats* grad : {&x, &g, &x}) {
    const GradientFactors gradient = {0.5F, 0.01F};
    r.adam(n, {gradient, 0.1F, 0.999F, 0.001F, 3, 1e-8F, 0.99F, 0.01F}, grad->data(), out.data(),
           mean.data(), square.data());
    r.sgd(n, {gradient, 0.9F, 0.01F}, grad->data(), out.data(), mean.data());
    r.adadelta(n, {gradient, 0.9F, 0.1F, 1e-6F, 1}, grad->data(), out.data(), square.data(),
               update_square.data());
  }
  for (const Floats* values : {&out, &mean, &square, &update_square}) keep(*values);
  return all;
}

TEST(Kernels, Rows) {
  for (const int64_t n : {1, 3, 8, 15, 16, 17, 31, 40, 515, 1100}) {
    for (const float range : {1e-40F, 1e-20F, 3.0F, 120.0F, 1e30F}) {
      SCOPED_TRACE(testing::Message() << n << " values up to " << range);
      ExpectSameBitsEverywhere([&] { return AllRoutines(Random(n, 7, range)); });
    }
    for (const float special : {kInfinity, -kInfinity, -0.0F, std::nanf("")}) {
      SCOPED_TRACE(testing::Message() << n << " values with " << special);
      Floats x = Random(n, 8);
      x[n / 2] = special;
      ExpectSameBitsEverywhere([&] { return AllRoutines(x); });
    }
  }
}

TEST(Kernels, Sums) {
  const Floats x = Random(300'001, 9);
  ExpectSameBitsEverywhere([&] {
    Floats sums = {static_cast<float>(Sum(x)), static_cast<float>(SumSquares(x))};
    for (const int64_t columns : {1, 67, 5003}) {
      sums.resize(sums.size() + columns);
      SumColumns(std::ssize(x) / columns, columns, x.data(), &sums[sums.size() - columns]);
    }
    return sums;
  });
}

TEST(Kernels, LayerNorm) {
  constexpr int64_t kRows = 523;
  constexpr int64_t kColumns = 141;
  constexpr int64_t kSize = kRows * kColumns;
  const Floats x = Random(kSize, 10);
  const Floats grad = Random(kSize, 11);
  const Floats weight = Random(kColumns, 12);
  ExpectSameBitsEverywhere([&] {
    Floats mean(kRows);
    Floats inverse_deviation(kRows);
    Floats all((2 * kSize) + kColumns);
    const LayerNormOperands operands = {kRows,         kColumns,    x.data(),
                                        weight.data(), mean.data(), inverse_deviation.data()};
    LayerNorm(operands, grad.data(), 1e-5F, all.data());
    LayerNormBackward(operands, grad.data(), &all[kSize], &all[2 * kSize]);
    return all;
  });
}

TEST(Kernels, Attention) {
  constexpr int64_t kPositions = 101;
  constexpr int64_t kFeatures = 9;
  constexpr int64_t kSize = kPositions * kFeatures * 6;
  Floats in = Random(4 * kSize, 13);
  const auto heads = [](Floats& array, int64_t index) {
    return Heads{&array[index * kSize], kSize / 2, kFeatures, 3 * kFeatures};
  };
  for (const bool causal : {false, true}) {
    ExpectSameBitsEverywhere([&] {
      const Attention attention = {
          2,    3,     kPositions, kPositions, kFeatures, heads(in, 0), heads(in, 1), heads(in, 2),
          0.3F, causal};
      Floats out(4 * kSize);
      Attend(attention, heads(out, 0));
      AttendBackward(attention, heads(in, 3), heads(out, 1), heads(out, 2), heads(out, 3));
      return out;
    });
  }
}

TEST(Kernels, BatchNorm) {
  for (const int64_t channels : {3, 58, 272}) {
    const int64_t rows = 70'000 / channels;
    const int64_t size = rows * channels;
    const Floats x = Random(size, 14);
    const Floats grad = Random(size, 15);
    const Floats weight = Random(channels, 16);
    ExpectSameBitsEverywhere([&] {
      Floats all((2 * size) + (4 * channels));
      float* mean = &all[2 * size];
      ChannelStatistics(rows, channels, x.data(), mean, mean + channels);
      const BatchNorm norm = {rows,          channels,    x.data(), mean, mean + channels,
                              weight.data(), grad.data(), {0, 1}};
      Normalize(norm, grad.data(), all.data());
      NormalizeBackward(norm, true, grad.data(), &all[size], mean + (2 * channels),
                        mean + (3 * channels));
      return all;
    });
  }
}

TEST(Kernels, Convolutions) {
  const auto square = [](int64_t side, int64_t taps, int64_t stride) {
    return Windows{{side, taps, stride, taps / 2}, {side + 1, taps, stride, taps / 2}};
  };
  for (const Convolution& c : {
           Convolution{17, 17, 35, square(11, 3, 1)},  // Winograd, tile by tile and in two slabs.
           Convolution{3, 40, 70, square(4, 3, 1)},    // Winograd, panel by panel.
           Convolution{19, 3, 21, square(23, 3, 2)},
           Convolution{7, 29, 13, square(25, 1, 1)},
           Convolution{9, 58, 58, square(13, 3, 1), /*depthwise=*/true},
           Convolution{9, 13, 13, square(27, 5, 2), /*depthwise=*/true},
       }) {
    SCOPED_TRACE(testing::Message() << c.in_channels << " to " << c.out_channels << " channels");
    const Floats x = Random(c.batch * c.windows.InputPixels() * c.in_channels, 17);
    const Floats grad = Random(c.batch * c.windows.OutputPixels() * c.out_channels, 18);
    const Floats weight =
        Random(c.windows.Taps() * c.out_channels * (c.depthwise ? 1 : c.in_channels), 19);
    ExpectSameBitsEverywhere([&] {
      Floats all(x.size() + grad.size() + weight.size());
      AlgorithmFor(c).input_gradient(c, grad.data(), weight.data(), all.data());
      AlgorithmFor(c).forward(c, x.data(), weight.data(), grad.data(), &all[x.size()]);
      AlgorithmFor(c).weight_gradient(c, grad.data(), x.data(), &all[x.size() + grad.size()]);
      return all;
    });
  }
}

TEST(Kernels, Pooling) {
  const Windows windows = {{19, 3, 2, 1}, {20, 3, 2, 1}};
  const Floats x = Random(7 * windows.InputPixels() * 21, 20);
  const int64_t outputs = 7 * windows.OutputPixels() * 21;
  const Averages averages = {7, 19, 20, 21, {{0, 9, 9}, {7, 19, 13}}, {{0, 20, 20}}};
  ExpectSameBitsEverywhere([&] {
    Floats all(4 * x.size());
    std::vector<int64_t> chosen(outputs);
    MaxPool(7, 21, windows, x.data(), all.data(), chosen.data());
    MaxPoolBackward(7, 21, windows, x.data(), chosen.data(), &all[x.size()]);
    AveragePool(averages, x.data(), &all[2 * x.size()]);
    AveragePoolBackward(averages, x.data(), &all[3 * x.size()]);
    return all;
  });
}

TEST(Kernels, RandomFills) {
  ExpectSameBitsEverywhere([] {
    const RandomStream stream({.seed = 3});
    Floats values(30'003);
    stream.FillUniform(-1, 1, std::span(values).first(10'001));
    stream.FillNormal(0, 1, std::span(values).subspan(10'001, 10'001));
    stream.FillBernoulli(0.3, std::span(values).last(10'001));
    return values;
  });
}

}  // namespace
}  // namespace verbatim::numerics

#include "numerics/kernel_cases.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <span>

#include "numerics/attention.h"
#include "numerics/bags.h"
#include "numerics/batch_norm.h"
#include "numerics/elementary.h"
#include "numerics/image/convolution.h"
#include "numerics/image/pooling.h"
#include "numerics/isa/routines.h"
#include "numerics/layer_norm.h"
#include "numerics/log_mel.h"
#include "numerics/lstm.h"
#include "numerics/matmul.h"
#include "numerics/random.h"
#include "numerics/reduce.h"

namespace verbatim::numerics {
namespace {

using Floats = std::vector<float>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Floats Random(int64_t count, uint32_t draw, float range = 2) {
  Floats values(count);
  RandomStream({.draw = draw}).FillUniform(-range, range, values);
  return values;
}

void Append(const Floats& values, Floats& all) {
  all.insert(all.end(), values.begin(), values.end());
}

// In every layout of both operands.
Floats Products(int64_t m, int64_t n, int64_t k) {
  const Floats a = Random((2 * m * k) + 2, 1);
  const Floats b = Random((2 * k * n) + 2, 2);
  const Floats bias = Random(n, 3);
  const std::vector<MatrixView> lefts = {{&a[1], k, 1}, {&a[1], 1, m}, {&a[1], 2 * k, 2}};
  const std::vector<MatrixView> rights = {{&b[1], n, 1}, {&b[1], 1, k}, {&b[1], 0, 2}};
  Floats all;
  for (size_t layout = 0; layout < 9; ++layout) {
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
    Append(out, all);
  }
  return all;
}

// The outputs of every routine on one row, joined.
Floats AllRoutines(const Floats& x) {
  const Routines& r = ActiveRoutines();
  const int64_t n = std::ssize(x);
  const Floats g = Random(n, 5);
  const Floats w = Random(n, 6);
  Floats all = {r.sum(n, x.data()), r.dot(n, x.data(), g.data())};
  Floats out(n + 1, 7);  // The last value must stay.
  const auto keep = [&](const Floats& values) { Append(values, all); };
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
  keep(out);
  r.divide(n, 0.3F, x.data(), out.data());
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

Floats Rows(int64_t n) {
  Floats all;
  for (const float range : {1e-40F, 1e-20F, 3.0F, 120.0F, 1e30F}) {
    Append(AllRoutines(Random(n, 7, range)), all);
  }
  for (const float special : {kInfinity, -kInfinity, -0.0F, std::nanf("")}) {
    Floats x = Random(n, 8);
    x[n / 2] = special;
    Append(AllRoutines(x), all);
  }
  return all;
}

Floats Sums() {
  const Floats x = Random(300'001, 9);
  const std::span<const float> whole = x;
  Floats sums = {static_cast<float>(Sum(x)), static_cast<float>(SumSquares({&whole, 1}))};
  for (const int64_t columns : {1, 67, 5003}) {
    sums.resize(sums.size() + columns);
    SumColumns(std::ssize(x) / columns, columns, x.data(), &sums[sums.size() - columns]);
  }
  return sums;
}

Floats LayerNorms() {
  constexpr int64_t kRows = 523;
  constexpr int64_t kColumns = 141;
  constexpr int64_t kSize = kRows * kColumns;
  const Floats x = Random(kSize, 10);
  const Floats grad = Random(kSize, 11);
  const Floats weight = Random(kColumns, 12);
  Floats mean(kRows);
  Floats inverse_deviation(kRows);
  Floats all((2 * kSize) + kColumns);
  const LayerNormOperands operands = {kRows,         kColumns,    x.data(),
                                      weight.data(), mean.data(), inverse_deviation.data()};
  LayerNorm(operands, grad.data(), 1e-5F, all.data());
  LayerNormBackward(operands, grad.data(), &all[kSize], &all[2 * kSize]);
  return all;
}

Floats Attentions(bool causal) {
  constexpr int64_t kPositions = 101;
  constexpr int64_t kFeatures = 9;
  constexpr int64_t kSize = kPositions * kFeatures * 6;
  Floats in = Random(4 * kSize, 13);
  const auto heads = [](Floats& array, int64_t index) {
    return Heads{&array[index * kSize], kSize / 2, kFeatures, 3 * kFeatures};
  };
  const Attention attention = {
      2,    3,     kPositions, kPositions, kFeatures, heads(in, 0), heads(in, 1), heads(in, 2),
      0.3F, causal};
  Floats out(4 * kSize);
  Attend(attention, heads(out, 0));
  AttendBackward(attention, heads(in, 3), heads(out, 1), heads(out, 2), heads(out, 3));
  return out;
}

Floats BatchNorms(int64_t channels) {
  const int64_t rows = 70'000 / channels;
  const int64_t size = rows * channels;
  const Floats x = Random(size, 14);
  const Floats grad = Random(size, 15);
  const Floats weight = Random(channels, 16);
  Floats all((2 * size) + (4 * channels));
  float* mean = &all[2 * size];
  ChannelStatistics(rows, channels, x.data(), mean, mean + channels);
  const BatchNorm norm = {rows,          channels,    x.data(), mean, mean + channels,
                          weight.data(), grad.data(), {0, 1}};
  Normalize(norm, grad.data(), all.data());
  NormalizeBackward(norm, true, grad.data(), &all[size], mean + (2 * channels),
                    mean + (3 * channels));
  return all;
}

Windows Square(int64_t side, int64_t taps, int64_t stride) {
  return {{side, taps, stride, taps / 2}, {side + 1, taps, stride, taps / 2}};
}

Floats Convolutions(const Convolution& c) {
  const Floats x = Random(c.batch * c.windows.InputPixels() * c.in_channels, 17);
  const Floats grad = Random(c.batch * c.windows.OutputPixels() * c.out_channels, 18);
  const Floats weight =
      Random(c.windows.Taps() * c.out_channels * (c.depthwise ? 1 : c.in_channels), 19);
  Floats all(x.size() + grad.size() + weight.size());
  AlgorithmFor(c).input_gradient(c, grad.data(), weight.data(), all.data());
  AlgorithmFor(c).forward(c, x.data(), weight.data(), grad.data(), &all[x.size()]);
  AlgorithmFor(c).weight_gradient(c, grad.data(), x.data(), &all[x.size() + grad.size()]);
  return all;
}

Floats Pooling() {
  const Windows windows = {{19, 3, 2, 1}, {20, 3, 2, 1}};
  const Floats x = Random(7 * windows.InputPixels() * 21, 20);
  const Averages averages = {7, 19, 20, 21, {{0, 9, 9}, {7, 19, 13}}, {{0, 20, 20}}};
  Floats all(4 * x.size());
  std::vector<int64_t> chosen(7 * windows.OutputPixels() * 21);
  MaxPool(7, 21, windows, x.data(), all.data(), chosen.data());
  MaxPoolBackward(7, 21, windows, x.data(), chosen.data(), &all[x.size()]);
  AveragePool(averages, x.data(), &all[2 * x.size()]);
  AveragePoolBackward(averages, x.data(), &all[3 * x.size()]);
  return all;
}

Floats Recurrences() {
  constexpr int64_t kHidden = 19;
  constexpr int64_t kSize = int64_t{7} * 29 * kHidden;
  const Floats inputs = Random(4 * kSize, 21);
  const Floats weight = Random(4 * kHidden * kHidden, 22, 0.5F);
  Floats all((11 * kSize) + weight.size());
  const auto at = [&](int64_t part) { return &all[part * kSize]; };
  const Recurrence recurrence = {7, 29, kHidden, weight.data(), at(0), at(4), at(5), at(6)};
  Recur(recurrence, inputs.data());
  RecurBackward(recurrence, inputs.data(), at(7), at(11));
  return all;
}

Floats BagSums() {
  constexpr int64_t kRows = 400;
  constexpr int64_t kWidth = 43;
  const RandomStream stream({.draw = 23});
  std::vector<int64_t> starts = {0};
  for (int bag = 0; bag < kRows; ++bag) starts.push_back(starts.back() + (bag % 31));
  std::vector<int64_t> rows(starts.back());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = stream.Below(i, kRows);
  const Floats weights = Random(starts.back(), 24);
  const Floats table = Random(kRows * kWidth, 25);
  Floats all(2 * table.size());
  const Bags bags = {starts, rows.data(), weights.data(), kRows, kWidth};
  SumBags(bags, table.data(), all.data());
  SumBagsBackward(bags, table.data(), &all[table.size()]);
  return all;
}

Floats Spectrograms() {
  const LogMelShape shape = {.samples = 1000, .window = 62, .hop = 30, .bands = 11};
  Floats out(5 * shape.bands * shape.frames());
  LogMel(shape).Compute(Random(5 * shape.samples, 26), out);
  return out;
}

// Each word is split, since its bits as a float could be a NaN's.
void AppendBits(uint64_t bits, Floats& all) {
  for (int shift = 0; shift < 64; shift += 16) all.push_back(static_cast<uint16_t>(bits >> shift));
}

Floats RandomNumbers() {
  const RandomStream stream({.seed = 3});
  Floats all(30'003);
  stream.FillUniform(-1, 1, std::span(all).first(10'001));
  stream.FillNormal(0, 1, std::span(all).subspan(10'001, 10'001));
  stream.FillBernoulli(0.3, std::span(all).last(10'001));
  // The counter's lower half overflows.
  std::array<uint32_t, 400> words = {};
  ActiveRoutines().philox(100, (uint64_t{1} << 32) - 37, ~uint64_t{5}, 6, words.data());
  for (const uint32_t word : words) AppendBits(word, all);
  const Permutation order(1000, {});
  for (int i = 0; i < 1000; ++i) AppendBits(order[i], all);
  return all;
}

Floats HostScalars() {
  Floats all;
  for (const double x : Random(2000, 27, 40)) {
    for (const double y : {Exp(x), Log(x * x), SinPi(x), CosPi(x), Power(x, 7)}) {
      AppendBits(std::bit_cast<uint64_t>(y), all);
    }
  }
  return all;
}

}  // namespace

std::vector<KernelCase> KernelCases() {
  std::vector<KernelCase> cases = {
      {"sums", Sums},
      {"layer_norm", LayerNorms},
      {"attention", [] { return Attentions(false); }},
      {"causal_attention", [] { return Attentions(true); }},
      {"winograd_by_tiles", [] { return Convolutions({17, 17, 35, Square(11, 3, 1)}); }},
      {"winograd_by_panels", [] { return Convolutions({3, 40, 70, Square(4, 3, 1)}); }},
      {"strided_convolution", [] { return Convolutions({19, 3, 21, Square(23, 3, 2)}); }},
      {"pointwise_convolution", [] { return Convolutions({7, 29, 13, Square(25, 1, 1)}); }},
      {"depthwise_convolution", [] { return Convolutions({9, 58, 58, Square(13, 3, 1), true}); }},
      {"wide_depthwise", [] { return Convolutions({2, 150, 150, Square(7, 3, 1), true}); }},
      {"strided_depthwise", [] { return Convolutions({9, 13, 13, Square(27, 5, 2), true}); }},
      {"pooling", Pooling},
      {"lstm", Recurrences},
      {"bags", BagSums},
      {"log_mel", Spectrograms},
      {"random_numbers", RandomNumbers},
      {"host_scalars", HostScalars},
  };
  using std::to_string;
  for (const std::array<int64_t, 3> size : std::vector<std::array<int64_t, 3>>{{1, 1, 1},
                                                                               {5, 7, 3},
                                                                               {6, 16, 384},
                                                                               {2, 9, 385},
                                                                               {55, 201, 67},
                                                                               {101, 133, 50},
                                                                               {13, 43, 1201},
                                                                               {149, 72, 30},
                                                                               {31, 8, 9},
                                                                               {3, 4, 0},
                                                                               {0, 4, 3}}) {
    cases.push_back(
        {"product_" + to_string(size[0]) + "x" + to_string(size[1]) + "x" + to_string(size[2]),
         [=] { return Products(size[0], size[1], size[2]); }});
  }
  for (const int64_t n : {1, 3, 8, 15, 16, 17, 31, 40, 515, 1100}) {
    cases.push_back({"rows_of_" + to_string(n), [=] { return Rows(n); }});
  }
  for (const int64_t channels : {3, 58, 272}) {
    cases.push_back({"batch_norm_of_" + to_string(channels), [=] { return BatchNorms(channels); }});
  }
  return cases;
}

uint32_t BitsOf(float value) { return std::isnan(value) ? ~0U : std::bit_cast<uint32_t>(value); }

std::string KernelDigests() {
  std::string text;
  for (const KernelCase& each : KernelCases()) {
    uint64_t digest = 0xCBF29CE484222325;
    for (const float value : each.compute()) {
      for (int shift = 0; shift < 32; shift += 8) {
        digest = (digest ^ static_cast<uint8_t>(BitsOf(value) >> shift)) * 0x100000001B3;
      }
    }
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(digest >> shift) % 16];
    text += "  " + each.name + "\n";
  }
  return text;
}

}  // namespace verbatim::numerics

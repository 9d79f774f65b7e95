// Kernels in which a thread adds up a column, in order: column sums, batch norm and sums by index.
#include "numerics/batch_norm_order.h"
#include "numerics/cuda/kernels/prelude.h"
#include "numerics/reduce.h"

namespace verbatim::numerics::cuda {

// Calls `use(load(i))` for i from `begin` up to `end`. Each batch is loaded before any of it is
// used, since a thread that waited for each value in turn would spend its time waiting.
template <int kBatch, typename Load, typename Use>
VERBATIM_INLINE void InBatches(int64_t begin, int64_t end, Load load, Use use) {
  for (; begin < end; begin += kBatch) {
    std::array<decltype(load(begin)), kBatch> values;
    VERBATIM_UNROLL(32)
    for (int i = 0; i < kBatch; ++i) values[i] = load(std::min(begin + i, end - 1));
    VERBATIM_UNROLL(32)
    for (int i = 0; i < kBatch; ++i) {
      if (begin + i < end) use(begin + i, values[i]);
    }
  }
}

VERBATIM_KERNEL(SumColumnBlocks) {
  int64_t group = ThreadInGrid();
  const int64_t column = TakeDigit(group, a.columns);
  const int64_t first = TakeDigit(group, a.blocks) * kRowsInBlock;
  if (group >= a.groups) return;
  const float* x = a.x + (group * a.rows * a.columns) + column;
  float sum = 0;
  InBatches<16>(
      first, std::min(first + kRowsInBlock, a.rows),
      [&](int64_t row) { return x[row * a.columns]; },
      [&](int64_t, float value) { sum = Add(sum, value); });
  a.out[ThreadInGrid()] = sum;
}

VERBATIM_KERNEL(SumNormTerms) {
  const LayerNormOperands& in = a.operands;
  int64_t block = ThreadInGrid();
  const int64_t column = TakeDigit(block, in.columns);
  const int64_t first = block * kRowsInBlock;
  if (first >= in.rows) return;
  float sum = 0;
  InBatches<16>(
      first, std::min(first + kRowsInBlock, in.rows),
      [&](int64_t row) {
        const int64_t at = (row * in.columns) + column;
        return std::array{a.bias_or_grad[at], in.x[at], in.mean[row], in.inverse_deviation[row]};
      },
      [&](int64_t, const std::array<float, 4>& v) {
        sum = lanes::WithWeightGradient(sum, v[0], v[1], {v[2], v[3]});
      });
  a.out[ThreadInGrid()] = sum;
}

// A thread's place in a line, in some lines that follow one another.
struct LinePlace {
  VERBATIM_INLINE LinePlace(const BatchNormPass& pass, int64_t lines_in_group)
      : a(pass), group(ThreadInGrid()), place(TakeDigit(group, a.length)) {
    int64_t rest = place;
    channel = TakeDigit(rest, a.norm.channels);
    // Lines are whole rows, so the last may end before this place.
    int64_t values = (a.norm.rows * a.norm.channels) - place + a.length - 1;
    TakeDigit(values, a.length);
    begin = group * lines_in_group;
    end = std::min(begin + lines_in_group, values);
  }

  // Calls `use(index, x, other)`, where `other` comes from `residual_or_grad` if there is one.
  template <int kBatch, typename Use>
  VERBATIM_INLINE void ForEachLine(Use use) const {
    InBatches<kBatch>(
        begin, end,
        [&](int64_t line) {
          const int64_t at = (line * a.length) + place;
          return std::array{a.norm.x[at], a.residual_or_grad ? a.residual_or_grad[at] : 0.0F};
        },
        [&](int64_t line, const std::array<float, 2>& v) {
          use((line * a.length) + place, v[0], v[1]);
        });
  }

  VERBATIM_INLINE void StoreSums(float first, float second) const {
    a.sums[ThreadInGrid()] = first;
    a.sums[(a.groups * a.length) + ThreadInGrid()] = second;
  }

  const BatchNormPass& a;
  int64_t group;
  int64_t place;
  int64_t channel;
  int64_t begin;
  int64_t end;
};

struct ChannelFactors {
  VERBATIM_INLINE ChannelFactors(const BatchNorm& norm, int64_t c)
      : mean(norm.mean[c]), scale(ScaleOf(norm, c)), shift(ShiftOf(norm, c)), bounds(norm.bounds) {}
  VERBATIM_INLINE NormRow Row() const { return {&mean, &scale, &shift, bounds}; }

  float mean;
  float scale;
  float shift;
  Bounds bounds;
};

VERBATIM_INLINE float CentreOf(const BatchNorm& norm, int64_t channel) {
  float centre = 0;
  InBatches<kRowsInCentre>(
      0, kRowsInCentre,
      [&](int64_t i) { return norm.x[(CentreRow(i, norm.rows) * norm.channels) + channel]; },
      [&](int64_t, float x) { alone::AddScaled(1, 1.0F / kRowsInCentre, &x, &centre); });
  return centre;
}

VERBATIM_KERNEL(SumLines) {
  const LinePlace own(a, kLinesInBlock);
  if (own.group >= a.groups) return;
  const float centre = CentreOf(a.norm, own.channel);
  float sum = 0;
  float squares = 0;
  own.ForEachLine<32>(
      [&](int64_t, float x, float) { alone::NormSums(1, &x, &centre, &sum, &squares); });
  own.StoreSums(sum, squares);
}

VERBATIM_KERNEL(FinishChannels) {
  const int64_t c = ThreadInGrid();
  if (c >= a.norm.channels) return;
  float sum = a.sums[c];
  float squares = a.sums[a.norm.channels + c];
  FinishStatistics(a.norm.rows, CentreOf(a.norm, c), sum, squares);
  a.by_channel[0][c] = sum;
  a.by_channel[1][c] = squares;
}

VERBATIM_KERNEL(NormLines) {
  const LinePlace own(a, kLinesOfThread);
  if (own.group >= a.groups) return;
  const ChannelFactors factors(a.norm, own.channel);
  own.ForEachLine<kLinesOfThread>([&](int64_t at, float x, float residual) {
    if (a.residual_or_grad == nullptr)
      return alone::Norm(1, factors.Row(), &x, nullptr, a.out + at);
    alone::Norm(1, factors.Row(), &x, &residual, a.out + at);
  });
}

VERBATIM_KERNEL(SumLinesBackward) {
  const LinePlace own(a, kLinesInBlock);
  if (own.group >= a.groups) return;
  const ChannelFactors factors(a.norm, own.channel);
  float sum = 0;
  float products = 0;
  own.ForEachLine<16>([&](int64_t, float x, float grad) {
    alone::NormGradientSums(1, factors.Row(), &grad, &x, &sum, &products);
  });
  own.StoreSums(sum, products);
}

VERBATIM_KERNEL(NormLinesBackward) {
  const LinePlace own(a, kLinesOfThread);
  if (own.group >= a.groups) return;
  const int64_t c = own.channel;
  const float grad_bias = a.sums[c];
  const float grad_weight = Mul(a.sums[a.norm.channels + c], a.norm.inverse_deviation[c]);
  const ChannelFactors factors(a.norm, c);
  const float stretch = StretchOf(a.norm, a.own_statistics, c, grad_weight);
  const float offset = OffsetOf(a.norm, a.own_statistics, c, grad_bias);
  own.ForEachLine<kLinesOfThread>([&](int64_t at, float x, float grad) {
    alone::NormBackward(1, factors.Row(), &stretch, &offset, &grad, &x, a.out + at);
  });
  if (ThreadInGrid() >= a.norm.channels) return;
  a.by_channel[0][c] = grad_weight;
  a.by_channel[1][c] = grad_bias;
}

VERBATIM_KERNEL(SumRowRuns) {
  const auto listed = [](const int64_t* list, int64_t i) { return list == nullptr ? i : list[i]; };
  int64_t run = ThreadInGrid();
  const int64_t column = TakeDigit(run, a.width);
  if (run >= a.runs) return;
  const auto source = [&](int64_t i) { return a.in[(listed(a.sources, i) * a.width) + column]; };
  float& out = a.out[(listed(a.targets, run) * a.width) + column];
  if (a.starts == nullptr) {
    out = source(run);
    return;
  }
  float sum = a.accumulate ? out : 0;
  InBatches<4>(
      a.starts[run], a.starts[run + 1],
      [&](int64_t i) {
        return std::array{source(i), a.weights == nullptr ? 1 : a.weights[listed(a.entries, i)]};
      },
      [&](int64_t, const std::array<float, 2>& v) { alone::AddScaled(1, v[1], v.data(), &sum); });
  out = sum;
}

}  // namespace verbatim::numerics::cuda

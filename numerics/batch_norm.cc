#include "numerics/batch_norm.h"

#include <algorithm>
#include <vector>

#include "numerics/batch_norm_order.h"
#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"

namespace verbatim::numerics {
namespace {

class Lines {
 public:
  Lines(int64_t rows, int64_t channels)
      : channels_(channels), size_(rows * channels), length_(LineLength(channels)) {}

  // A line in which each element has its channel's value.
  template <typename Value>
  std::vector<float> Spread(Value value) const {
    std::vector<float> line(length_);
    for (int64_t i = 0; i < length_; ++i) line[i] = i < channels_ ? value(i) : line[i - channels_];
    return line;
  }

  // Calls `body(first, count)` for each line.
  template <typename Body>
  void ForEach(Body body) const {
    ParallelRanges(DivideUp(size_, length_), length_, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * length_; first < end * length_; first += length_) {
        body(first, std::min(length_, size_ - first));
      }
    });
  }

  // Two sums for each channel. `add(first, count, a, b)` adds a line's terms to two lines of sums.
  template <typename Add>
  void Sum(Add add, float* total_a, float* total_b) const {
    const int64_t block_size = kLinesInBlock * length_;
    const int64_t blocks = DivideUp(size_, block_size);
    const FloatBuffer a = AllocateFloats(blocks * length_);
    const FloatBuffer b = AllocateFloats(blocks * length_);
    ParallelRanges(blocks, block_size, [&](int64_t begin, int64_t end) {
      // Last block first: the pass before leaves its end in the cache, and the next needs the
      // start.
      for (int64_t block = blocks - 1 - begin; block >= blocks - end; --block) {
        float* sums_a = a.get() + (block * length_);
        float* sums_b = b.get() + (block * length_);
        std::fill_n(sums_a, length_, 0.0F);
        std::fill_n(sums_b, length_, 0.0F);
        const int64_t last = std::min(size_, (block + 1) * block_size);
        for (int64_t first = block * block_size; first < last; first += length_) {
          add(first, std::min(length_, last - first), sums_a, sums_b);
        }
      }
    });
    SumColumns(blocks * length_ / channels_, channels_, a.get(), total_a);
    SumColumns(blocks * length_ / channels_, channels_, b.get(), total_b);
  }

 private:
  int64_t channels_;
  int64_t size_;
  int64_t length_;
};

struct Factors {
  Factors(const BatchNorm& norm, const Lines& lines)
      : mean(lines.Spread([&](int64_t c) { return norm.mean[c]; })),
        scale(lines.Spread([&](int64_t c) { return ScaleOf(norm, c); })),
        shift(lines.Spread([&](int64_t c) { return ShiftOf(norm, c); })),
        row{mean.data(), scale.data(), shift.data(), norm.bounds} {}

  std::vector<float> mean;
  std::vector<float> scale;
  std::vector<float> shift;
  NormRow row;
};

}  // namespace

// One pass. It sums around a rough mean, so that little cancels in the variance.
void ChannelStatistics(int64_t rows, int64_t channels, const float* x, float* mean,
                       float* variance) {
  const Lines lines(rows, channels);
  const Routines& routines = ActiveRoutines();
  std::fill_n(mean, channels, 0.0F);
  for (int64_t i = 0; i < kRowsInCentre; ++i) {
    routines.add_scaled(channels, 1.0F / kRowsInCentre, x + (CentreRow(i, rows) * channels), mean);
  }
  const std::vector<float> centre = lines.Spread([&](int64_t c) { return mean[c]; });
  lines.Sum(
      [&](int64_t first, int64_t count, float* sum, float* squares) {
        routines.norm_sums(count, x + first, centre.data(), sum, squares);
      },
      mean, variance);
  for (int64_t c = 0; c < channels; ++c) FinishStatistics(rows, centre[c], mean[c], variance[c]);
}

void Normalize(const BatchNorm& norm, const float* residual, float* y) {
  const Lines lines(norm.rows, norm.channels);
  const Factors factors(norm, lines);
  const Routines& routines = ActiveRoutines();
  lines.ForEach([&](int64_t first, int64_t count) {
    routines.norm(count, factors.row, norm.x + first,
                  residual == nullptr ? nullptr : residual + first, y + first);
  });
}

void NormalizeBackward(const BatchNorm& norm, bool own_statistics, const float* grad, float* grad_x,
                       float* grad_weight, float* grad_bias) {
  const Lines lines(norm.rows, norm.channels);
  const Factors factors(norm, lines);
  const Routines& routines = ActiveRoutines();
  lines.Sum(
      [&](int64_t first, int64_t count, float* sum, float* products) {
        routines.norm_gradient_sums(count, factors.row, grad + first, norm.x + first, sum,
                                    products);
      },
      grad_bias, grad_weight);
  routines.times(norm.channels, grad_weight, norm.inverse_deviation, grad_weight);
  const std::vector<float> stretch =
      lines.Spread([&](int64_t c) { return StretchOf(norm, own_statistics, c, grad_weight[c]); });
  const std::vector<float> offset =
      lines.Spread([&](int64_t c) { return OffsetOf(norm, own_statistics, c, grad_bias[c]); });
  lines.ForEach([&](int64_t first, int64_t count) {
    routines.norm_backward(count, factors.row, stretch.data(), offset.data(), grad + first,
                           norm.x + first, grad_x + first);
  });
}

}  // namespace verbatim::numerics

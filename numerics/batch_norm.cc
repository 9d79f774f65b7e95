#include "numerics/batch_norm.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"

namespace verbatim::numerics {
namespace {

// Parts of the order of operations.
constexpr int64_t kShortestLine = 256;
constexpr int64_t kLinesInBlock = 64;
constexpr int64_t kRowsInCentre = 16;

// Rows are joined into lines of whole vectors, however few or odd the channels are.
class Lines {
 public:
  Lines(int64_t rows, int64_t channels)
      : channels_(channels), size_(rows * channels), length_(std::lcm(channels, kLogicalLanes)) {
    length_ *= DivideUp(kShortestLine, length_);
  }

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
        scale(lines.Spread([&](int64_t c) { return norm.weight[c] * norm.inverse_deviation[c]; })),
        shift(lines.Spread([&](int64_t c) { return norm.bias[c] - (mean[c] * scale[c]); })),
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
    // An odd step, or the rows would all be the same pixel of different images.
    const int64_t row = i * ((rows / kRowsInCentre) | 1) % rows;
    routines.add_scaled(channels, 1.0F / kRowsInCentre, x + (row * channels), mean);
  }
  const std::vector<float> centre = lines.Spread([&](int64_t c) { return mean[c]; });
  lines.Sum(
      [&](int64_t first, int64_t count, float* sum, float* squares) {
        routines.norm_sums(count, x + first, centre.data(), sum, squares);
      },
      mean, variance);
  const auto count = static_cast<double>(rows);
  for (int64_t c = 0; c < channels; ++c) {
    const double shift = mean[c] / count;
    mean[c] = static_cast<float>(centre[c] + shift);
    variance[c] = static_cast<float>(std::max((variance[c] / count) - (shift * shift), 0.0));
  }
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
  const double share = own_statistics ? -1 / static_cast<double>(norm.rows) : 0;
  const std::vector<float> stretch = lines.Spread([&](int64_t c) {
    return static_cast<float>(share * factors.scale[c] * grad_weight[c] *
                              norm.inverse_deviation[c]);
  });
  const std::vector<float> offset = lines.Spread(
      [&](int64_t c) { return static_cast<float>(share * factors.scale[c] * grad_bias[c]); });
  lines.ForEach([&](int64_t first, int64_t count) {
    routines.norm_backward(count, factors.row, stretch.data(), offset.data(), grad + first,
                           norm.x + first, grad_x + first);
  });
}

}  // namespace verbatim::numerics

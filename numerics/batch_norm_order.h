// What the processor's and the GPU's batch norm share: the shape of its sums, and the factors of
// each channel c.
#ifndef VERBATIM_NUMERICS_BATCH_NORM_ORDER_H_
#define VERBATIM_NUMERICS_BATCH_NORM_ORDER_H_

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "numerics/batch_norm.h"
#include "numerics/routines.h"

namespace verbatim::numerics {

inline constexpr int64_t kLinesInBlock = 64;
inline constexpr int64_t kRowsInCentre = 16;

// Rows are joined into lines of whole vectors, however few or odd the channels are.
constexpr int64_t LineLength(int64_t channels) {
  constexpr int64_t kShortest = 256;
  const int64_t unit = std::lcm(channels, int64_t{kLogicalLanes});
  return (kShortest + unit - 1) / unit * unit;
}

// The step is odd, or the rows would all be the same pixel of different images.
constexpr int64_t CentreRow(int64_t i, int64_t rows) {
  return i * ((rows / kRowsInCentre) | 1) % rows;
}

// Turns the sum and the sum of squares around `centre` into the mean and the variance.
constexpr void FinishStatistics(int64_t rows, float centre, float& sum, float& squares) {
  const auto count = static_cast<double>(rows);
  const double shift = sum / count;
  sum = static_cast<float>(centre + shift);
  squares = static_cast<float>(std::max((squares / count) - (shift * shift), 0.0));
}

constexpr float ScaleOf(const BatchNorm& norm, int64_t c) {
  return norm.weight[c] * norm.inverse_deviation[c];
}

constexpr float ShiftOf(const BatchNorm& norm, int64_t c) {
  return norm.bias[c] - (norm.mean[c] * ScaleOf(norm, c));
}

// How the gradient flows back through the statistics, if they are the input's own.
constexpr double SlopeOf(const BatchNorm& norm, bool own_statistics, int64_t c) {
  return (own_statistics ? -1 / static_cast<double>(norm.rows) : 0) * ScaleOf(norm, c);
}

constexpr float StretchOf(const BatchNorm& norm, bool own_statistics, int64_t c,
                          float grad_weight) {
  return static_cast<float>(SlopeOf(norm, own_statistics, c) * grad_weight *
                            norm.inverse_deviation[c]);
}

constexpr float OffsetOf(const BatchNorm& norm, bool own_statistics, int64_t c, float grad_bias) {
  return static_cast<float>(SlopeOf(norm, own_statistics, c) * grad_bias);
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_BATCH_NORM_ORDER_H_

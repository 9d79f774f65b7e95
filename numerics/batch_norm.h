// Batch norm over the rows of x[rows, channels], fused with a residual sum and a clamp such as
// ReLU.
#ifndef VERBATIM_NUMERICS_BATCH_NORM_H_
#define VERBATIM_NUMERICS_BATCH_NORM_H_

#include <cstdint>
#include <limits>

#include "numerics/routines.h"

namespace verbatim::numerics {

inline constexpr Bounds kUnbounded = {-std::numeric_limits<float>::infinity(),
                                      std::numeric_limits<float>::infinity()};

// Each channel's mean, and its variance over `rows` (not rows - 1). `plane` is as below.
void ChannelStatistics(int64_t rows, int64_t channels, const float* x, float* mean, float* variance,
                       int64_t plane = 1);

// y = clamp((x - mean) inverse_deviation weight + bias + residual)
struct BatchNorm {
  int64_t rows = 0;
  int64_t channels = 0;
  const float* x = nullptr;
  const float* mean = nullptr;
  const float* inverse_deviation = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  Bounds bounds = kUnbounded;
  // On the processor the arrays may also be [rows / plane, channels, plane], with the same bits.
  int64_t plane = 1;
};

// `residual` may be null.
void Normalize(const BatchNorm& norm, const float* residual, float* y);

// Without a residual: with one, undo the clamp first and pass no bounds. `own_statistics` says that
// the mean and the deviation are x's, so that the gradient flows through them too.
void NormalizeBackward(const BatchNorm& norm, bool own_statistics, const float* grad, float* grad_x,
                       float* grad_weight, float* grad_bias);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_BATCH_NORM_H_

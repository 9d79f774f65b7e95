// Layer normalisation over the rows of a contiguous matrix.
#ifndef VERBATIM_NUMERICS_LAYER_NORM_H_
#define VERBATIM_NUMERICS_LAYER_NORM_H_

#include <cstdint>

namespace verbatim::numerics {

// What the forward pass fills in or reads, and the backward pass reads.
struct LayerNormOperands {
  int64_t rows;
  int64_t columns;
  const float* x;
  const float* weight;       // [columns]
  float* mean;               // [rows]
  float* inverse_deviation;  // [rows]
};

void LayerNorm(const LayerNormOperands& in, const float* bias, float epsilon, float* out);

// The bias's gradient is SumColumns of `grad`.
void LayerNormBackward(const LayerNormOperands& in, const float* grad, float* grad_x,
                       float* grad_weight);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_LAYER_NORM_H_

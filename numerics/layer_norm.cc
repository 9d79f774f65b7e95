#include "numerics/layer_norm.h"

#include <algorithm>

#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"
#include "numerics/routines.h"

namespace verbatim::numerics {

void LayerNorm(const LayerNormOperands& in, const float* bias, float epsilon, float* out) {
  ParallelRanges(in.rows, in.columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t at = row * in.columns;
      const Moments moments =
          ActiveRoutines().layer_norm(in.columns, epsilon, in.x + at, in.weight, bias, out + at);
      in.mean[row] = moments.mean;
      in.inverse_deviation[row] = moments.inverse_deviation;
    }
  });
}

void LayerNormBackward(const LayerNormOperands& in, const float* grad, float* grad_x,
                       float* grad_weight) {
  const int64_t blocks = DivideUp(in.rows, kRowsInBlock);
  const FloatBuffer sums = AllocateFloats(blocks * in.columns);
  ParallelRanges(blocks, kRowsInBlock * in.columns, [&](int64_t begin, int64_t end) {
    std::fill_n(sums.get() + (begin * in.columns), (end - begin) * in.columns, 0.0F);
    for (int64_t row = begin * kRowsInBlock; row < std::min(end * kRowsInBlock, in.rows); ++row) {
      const int64_t at = row * in.columns;
      ActiveRoutines().layer_norm_backward(in.columns, {in.mean[row], in.inverse_deviation[row]},
                                           grad + at, in.x + at, in.weight, grad_x + at,
                                           sums.get() + (row / kRowsInBlock * in.columns));
    }
  });
  SumColumns(blocks, in.columns, sums.get(), grad_weight);
}

}  // namespace verbatim::numerics

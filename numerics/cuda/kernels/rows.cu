// Kernels that sum along rows: softmax, layer norm, long sums and an LSTM's cells.
#include "numerics/cuda/kernels/prelude.h"
#include "numerics/reduce.h"

namespace verbatim::numerics::cuda {

VERBATIM_KERNEL(MapEachRow) {
  if (lanes::Row() < a.rows) lanes::MapRow(a, lanes::Row());
}

VERBATIM_KERNEL(NormRows) {
  const LayerNormOperands& in = a.operands;
  const int64_t row = lanes::Row();
  if (row >= in.rows) return;
  const int64_t at = row * in.columns;
  const Moments moments =
      lanes::LayerNorm(in.columns, a.epsilon, in.x + at, in.weight, a.bias_or_grad, a.out + at);
  if (lanes::Lane() > 0) return;
  in.mean[row] = moments.mean;
  in.inverse_deviation[row] = moments.inverse_deviation;
}

VERBATIM_KERNEL(NormRowsBackward) {
  const LayerNormOperands& in = a.operands;
  const int64_t row = lanes::Row();
  if (row >= in.rows) return;
  const int64_t at = row * in.columns;
  lanes::LayerNormBackward(in.columns, {in.mean[row], in.inverse_deviation[row]},
                           a.bias_or_grad + at, in.x + at, in.weight, a.out + at, nullptr);
}

VERBATIM_INLINE int64_t BlockSize(int64_t terms, int64_t block) {
  return std::min(int64_t{kValuesInBlock}, terms - (block * kValuesInBlock));
}

VERBATIM_KERNEL(SumBlocks) {
  int64_t row = lanes::Row();
  const int64_t block = TakeDigit(row, a.blocks);
  if (row >= a.rows) return;
  const float sum =
      lanes::Sum(BlockSize(a.terms, block), a.x + (row * a.terms) + (block * kValuesInBlock));
  if (lanes::Lane() == 0) a.sums[lanes::Row()] = sum;
}

VERBATIM_KERNEL(JoinBlocks) {
  const int64_t row = ThreadInGrid();
  if (row >= a.rows) return;
  double total = 0;
  for (int64_t block = 0; block < a.blocks; ++block) total += a.sums[(row * a.blocks) + block];
  a.out[row] = static_cast<float>(total / a.divisor);
}

VERBATIM_KERNEL(SumSquaresOfBlocks) {
  const int64_t row = lanes::Row();
  if (row >= a.starts[a.arrays]) return;
  int array = 0;
  while (a.starts[array + 1] <= row) ++array;
  const int64_t block = row - a.starts[array];
  const float* x = a.values[array] + (block * kValuesInBlock);
  const float sum = lanes::Dot(BlockSize(a.sizes[array], block), x, x);
  if (lanes::Lane() == 0) a.sums[row] = sum;
}

VERBATIM_KERNEL(StepLstm) {
  const Recurrence& r = a.recurrence;
  if (lanes::Row() >= r.batch) return;
  const int64_t row = (a.step * r.batch) + lanes::Row();
  lanes::LstmStep(r.hidden, r.CellAt(row, a.zeros), a.inputs_or_grad + (row * 4 * r.hidden),
                  r.outputs + (row * r.hidden));
}

VERBATIM_KERNEL(StepLstmBackward) {
  const Recurrence& r = a.recurrence;
  if (lanes::Row() >= r.batch) return;
  const int64_t row = (a.step * r.batch) + lanes::Row();
  const int64_t own = lanes::Row() * r.hidden;
  lanes::LstmStepBackward(r.hidden, r.CellAt(row, a.zeros), a.inputs_or_grad + (row * r.hidden),
                          a.later_grad + own, a.grad_state + own,
                          a.grad_inputs + (row * 4 * r.hidden));
}

}  // namespace verbatim::numerics::cuda

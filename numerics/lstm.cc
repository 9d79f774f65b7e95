#include "numerics/lstm.h"

#include <algorithm>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/matmul.h"
#include "numerics/parallel.h"
#include "numerics/routines.h"
#include "numerics/strided_copy.h"

namespace verbatim::numerics {
namespace {

// Examples do not meet, so a thread takes some through all steps without waiting for another.
void ForEachGroup(const Recurrence& r, absl::FunctionRef<void(int64_t first, int64_t count)> body) {
  const int64_t groups = std::min<int64_t>(UsableThreads(), DivideUp(r.batch, 4));
  ParallelFor(groups, [&](int64_t group) {
    const int64_t first = r.batch * group / groups;
    body(first, (r.batch * (group + 1) / groups) - first);
  });
}

}  // namespace

void Recur(const Recurrence& r, const float* inputs) {
  const int64_t wide = 4 * r.hidden;
  const FloatBuffer transposed = AllocateFloats(wide * r.hidden);
  CopyStrided({{r.hidden, 1, wide}, {wide, r.hidden, 1}}, r.weight, transposed.get());
  const std::vector<float> zeros(r.hidden);
  ForEachGroup(r, [&](int64_t first, int64_t count) {
    for (int64_t start = first; start < r.steps * r.batch; start += r.batch) {
      const bool is_first = start < r.batch;
      Multiply({.m = count,
                .n = wide,
                .k = is_first ? 0 : r.hidden,
                .a = {is_first ? nullptr : r.outputs + ((start - r.batch) * r.hidden), r.hidden, 1},
                .b = {transposed.get(), wide, 1},
                .out = r.gates + (start * wide),
                .out_stride = wide});
      for (int64_t row = start; row < start + count; ++row) {
        ActiveRoutines().lstm_cell(r.hidden, r.CellAt(row, zeros.data()), inputs + (row * wide),
                                   r.outputs + (row * r.hidden));
      }
    }
  });
}

void RecurBackward(const Recurrence& r, const float* grad, float* grad_inputs, float* grad_weight) {
  const int64_t wide = 4 * r.hidden;
  const std::vector<float> zeros(r.hidden);
  ForEachGroup(r, [&](int64_t first, int64_t count) {
    std::vector<float> later_grad(count * r.hidden);
    std::vector<float> grad_state(count * r.hidden);
    for (int64_t start = first + ((r.steps - 1) * r.batch); start >= 0; start -= r.batch) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t row = start + i;
        ActiveRoutines().lstm_cell_backward(r.hidden, r.CellAt(row, zeros.data()),
                                            grad + (row * r.hidden), &later_grad[i * r.hidden],
                                            &grad_state[i * r.hidden], grad_inputs + (row * wide));
      }
      Multiply({.m = count,
                .n = r.hidden,
                .k = wide,
                .a = {grad_inputs + (start * wide), wide, 1},
                .b = {r.weight, r.hidden, 1},
                .out = later_grad.data(),
                .out_stride = r.hidden});
    }
  });
  Multiply(r.WeightGradient(grad_inputs, grad_weight));
}

}  // namespace verbatim::numerics

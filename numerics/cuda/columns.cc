#include "numerics/cuda/columns.h"

#include <algorithm>
#include <utility>

#include "numerics/cuda/exact.h"
#include "numerics/cuda/gpu.h"
#include "numerics/cuda/kernels/arguments.h"
#include "numerics/divide_up.h"
#include "numerics/reduce.h"

namespace verbatim::numerics::cuda {

void SumColumns(int64_t groups, int64_t rows, int64_t columns, const float* x, float* out) {
  const int64_t blocks = std::max<int64_t>(DivideUp(rows, kRowsInBlock), 1);
  const int64_t count = groups * blocks * columns;
  if (blocks == 1) return Launch(kSumColumnBlocks, count, {groups, rows, blocks, columns, x, out});
  const auto sums = AllocateArray<float>(count);
  Launch(kSumColumnBlocks, count, {groups, rows, blocks, columns, x, sums.get()});
  SumColumns(groups, blocks, columns, sums.get(), out);
}

void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to) {
  axes = Simplified(std::move(axes));
  if (axes.size() > kMostDims) {
    const CopyAxis outer = axes.back();
    axes.pop_back();
    for (int64_t i = 0; i < outer.size; ++i) {
      cuda::CopyStrided(axes, from + (i * outer.from_stride), to + (i * outer.to_stride));
    }
    return;
  }
  ExactOp copy;
  copy.operands[0].data = to;
  copy.operands[1].data = const_cast<float*>(from);
  for (const CopyAxis& axis : axes) {
    copy.operands[0].strides[copy.dims] = axis.to_stride;
    copy.operands[1].strides[copy.dims] = axis.from_stride;
    copy.sizes[copy.dims++] = axis.size;
  }
  Apply(copy);
}

}  // namespace verbatim::numerics::cuda

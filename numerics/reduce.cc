#include "numerics/reduce.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/isa/routines.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

constexpr int64_t kValuesInBlock = 4096;

double SumBlocks(std::span<const float> values, float (*sum)(int64_t, const float*)) {
  const int64_t size = std::ssize(values);
  if (size <= kValuesInBlock) return 0.0 + sum(size, values.data());
  std::vector<float> sums(DivideUp(size, kValuesInBlock));
  ParallelRanges(std::ssize(sums), kValuesInBlock, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block * kValuesInBlock;
      sums[block] = sum(std::min(kValuesInBlock, size - first), &values[first]);
    }
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

// Sums the rows of x[rows, stride] in the first `columns` columns.
void AddRows(int64_t rows, int64_t columns, int64_t stride, const float* x, float* out) {
  std::fill_n(out, columns, 0.0F);
  const auto add = ActiveRoutines().add;
  for (int64_t row = 0; row < rows; ++row) add(columns, out, x + (row * stride), out);
}

}  // namespace

double Sum(std::span<const float> values) { return SumBlocks(values, ActiveRoutines().sum); }

double SumSquares(std::span<const float> values) {
  return SumBlocks(values, ActiveRoutines().sum_squares);
}

void SumColumns(int64_t rows, int64_t columns, const float* x, float* out) {
  if (rows <= kRowsInBlock) {
    ParallelRanges(columns, rows, [&](int64_t begin, int64_t end) {
      AddRows(rows, end - begin, columns, x + begin, out + begin);
    });
    return;
  }
  const int64_t blocks = DivideUp(rows, kRowsInBlock);
  const FloatBuffer sums = AllocateFloats(blocks * columns);
  ParallelRanges(blocks, kRowsInBlock * columns, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block * kRowsInBlock;
      AddRows(std::min(kRowsInBlock, rows - first), columns, columns, x + (first * columns),
              sums.get() + (block * columns));
    }
  });
  SumColumns(blocks, columns, sums.get(), out);
}

}  // namespace verbatim::numerics

#include "numerics/reduce.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

// `sum(first, count)` sums one block.
template <typename BlockSum>
double SumBlocks(int64_t size, BlockSum sum) {
  if (size <= kValuesInBlock) return 0.0 + sum(0, size);
  std::vector<float> sums(DivideUp(size, kValuesInBlock));
  ParallelRanges(std::ssize(sums), kValuesInBlock, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block * kValuesInBlock;
      sums[block] = sum(first, std::min(kValuesInBlock, size - first));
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

double Sum(std::span<const float> values) {
  return SumBlocks(std::ssize(values), [&](int64_t first, int64_t count) {
    return ActiveRoutines().sum(count, values.data() + first);
  });
}

double SumSquares(std::span<const std::span<const float>> arrays) {
  std::vector<std::span<const float>> blocks;
  int64_t values = 0;
  for (const std::span<const float> array : arrays) {
    for (int64_t first = 0; first < std::ssize(array); first += kValuesInBlock) {
      blocks.push_back(array.subspan(first, std::min(kValuesInBlock, std::ssize(array) - first)));
    }
    values += std::ssize(array);
  }
  if (blocks.empty()) return 0;
  std::vector<float> sums(blocks.size());
  ParallelRanges(std::ssize(blocks), values / std::ssize(blocks), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      sums[i] = ActiveRoutines().dot(std::ssize(blocks[i]), blocks[i].data(), blocks[i].data());
    }
  });
  return JoinSquares(arrays, sums);
}

double JoinSquares(std::span<const std::span<const float>> arrays, std::span<const float> sums) {
  double total = 0;
  auto next = sums.begin();
  for (const std::span<const float> array : arrays) {
    const auto first = std::exchange(next, next + DivideUp(std::ssize(array), kValuesInBlock));
    total += std::accumulate(first, next, 0.0);
  }
  return total;
}

double Dot(std::span<const float> a, std::span<const float> b) {
  return SumBlocks(std::ssize(a), [&](int64_t first, int64_t count) {
    return ActiveRoutines().dot(count, a.data() + first, b.data() + first);
  });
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

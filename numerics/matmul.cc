#include "numerics/matmul.h"

#include <algorithm>
#include <cstdint>

#include "numerics/parallel.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

// Parts are multiples of these, so that they fill whole register tiles.
constexpr int64_t kRowUnit = 6;
constexpr int64_t kColumnUnit = 32;
constexpr int64_t kLeastTermsInTask = 1 << 18;

struct Part {
  int64_t rows;
  int64_t columns;
};

// Every part copies its columns of b, so parts are as few as will keep the threads equally busy.
Part ChoosePart(const Product& p) {
  const int64_t threads =
      std::clamp<int64_t>(p.m * p.n * p.k / kLeastTermsInTask, 1, UsableThreads());
  int64_t down = 1;
  int64_t across = DivideUp(p.n, kPanelColumns);
  while (true) {
    const Part part = {DivideUp(p.m, down * kRowUnit) * kRowUnit,
                       DivideUp(p.n, across * kColumnUnit) * kColumnUnit};
    const int64_t tasks = DivideUp(p.m, part.rows) * DivideUp(p.n, part.columns);
    const int64_t turns = DivideUp(tasks, threads) * threads;
    if (8 * tasks >= 7 * turns) return part;
    if (part.columns > kColumnUnit && part.columns > part.rows) {
      ++across;
    } else if (part.rows > kRowUnit) {
      ++down;
    } else {
      return part;
    }
  }
}

void MultiplyNothing(const Product& p) {
  for (int64_t row = 0; row < p.m; ++row) {
    float* out = p.out + (row * p.out_stride);
    if (!p.accumulate) std::fill_n(out, p.n, 0.0F);
    if (p.bias != nullptr) ActiveRoutines().add(p.n, out, p.bias, out);
  }
}

}  // namespace

void Multiply(const Product& product) {
  if (product.m == 0 || product.n == 0 || product.k == 0) {
    MultiplyNothing(product);
    return;
  }
  const Part size = ChoosePart(product);
  const int64_t across = DivideUp(product.n, size.columns);
  ParallelFor(DivideUp(product.m, size.rows) * across, [&](int64_t task) {
    const int64_t row = task / across * size.rows;
    const int64_t column = task % across * size.columns;
    Product part = product;
    part.m = std::min(size.rows, product.m - row);
    part.n = std::min(size.columns, product.n - column);
    part.a = product.a.From(row, 0);
    part.b = product.b.From(0, column);
    part.out += (row * product.out_stride) + column;
    if (part.bias != nullptr) part.bias += column;
    ActiveRoutines().multiply(part);
  });
}

}  // namespace verbatim::numerics

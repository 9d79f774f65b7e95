#include "numerics/linear_algebra.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "numerics/functions.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

double DotOf(const double* a, const double* b, int64_t n) {
  double sum = 0;
  for (int64_t i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

void SubtractScaled(double* from, double factor, const double* x, int64_t n) {
  for (int64_t i = 0; i < n; ++i) from[i] -= factor * x[i];
}

// Reflection j has a 1 at place j, which is not stored, and zeros before it.
void Reflect(Matrix reflections, double scale, int64_t j, double* column) {
  const int64_t n = reflections.columns - j - 1;
  const double* tail = reflections[j] + j + 1;
  const double along = scale * (column[j] + DotOf(tail, column + j + 1, n));
  column[j] -= along;
  SubtractScaled(column + j + 1, along, tail, n);
}

void Rotate(Matrix a, int64_t p, int64_t q, double cosine, double sine) {
  for (int64_t i = 0; i < a.columns; ++i) {
    const double first = a[p][i];
    a[p][i] = (cosine * first) - (sine * a[q][i]);
    a[q][i] = (sine * first) + (cosine * a[q][i]);
  }
}

}  // namespace

int Cholesky(Matrix a) {
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < i; ++j) a[i][j] = (a[i][j] - DotOf(a[i], a[j], j)) / a[j][j];
    a[i][i] -= DotOf(a[i], a[i], i);
    if (!(a[i][i] > 0)) return i + 1;
    a[i][i] = std::sqrt(a[i][i]);
  }
  return 0;
}

int Lu(Matrix a, int32_t* pivots) {
  int info = 0;
  for (int j = 0; j < std::min(a.rows, a.columns); ++j) {
    int pivot = j;
    for (int i = j + 1; i < a.rows; ++i) {
      if (std::abs(a[i][j]) > std::abs(a[pivot][j])) pivot = i;
    }
    pivots[j] = pivot + 1;
    if (pivot != j) std::swap_ranges(a[j], a[j + 1], a[pivot]);
    if (a[j][j] == 0 && info == 0) info = j + 1;
    for (int i = j + 1; i < a.rows && a[j][j] != 0; ++i)
      SubtractScaled(a[i] + j + 1, a[i][j] /= a[j][j], a[j] + j + 1, a.columns - j - 1);
  }
  return info;
}

void SolveLower(Matrix a, bool unit_diagonal, Matrix b) {
  for (int64_t i = 0; i < b.rows; ++i) {
    for (int64_t j = 0; j < i; ++j) SubtractScaled(b[i], a[i][j], b[j], b.columns);
    for (int64_t k = 0; k < b.columns && !unit_diagonal; ++k) b[i][k] /= a[i][i];
  }
}

void Householder(Matrix columns, double* scales) {
  const int64_t n = columns.columns;
  for (int64_t j = 0; j < std::min(columns.rows, n); ++j) {
    double* column = columns[j];
    double tail = 0;  // Its squares might overflow.
    for (int64_t i = j + 1; i < n; ++i) tail = math::Hypot(tail, column[i]);
    scales[j] = 0;
    if (tail == 0) continue;
    const double diagonal = -std::copysign(math::Hypot(column[j], tail), column[j]);
    scales[j] = (diagonal - column[j]) / diagonal;
    for (int64_t i = j + 1; i < n; ++i) column[i] /= column[j] - diagonal;
    column[j] = diagonal;
    ParallelRanges(columns.rows - j - 1, n, [&](int64_t begin, int64_t end) {
      for (int64_t k = begin; k < end; ++k) Reflect(columns, scales[j], j, columns[j + 1 + k]);
    });
  }
}

void MultiplyByQ(Matrix reflections, const double* scales, int64_t count, Matrix columns) {
  ParallelRanges(columns.rows, count * columns.columns, [&](int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k) {
      for (int64_t j = count - 1; j >= 0; --j) Reflect(reflections, scales[j], j, columns[k]);
    }
  });
}

void Orthogonalize(Matrix columns, Matrix followers) {
  const int64_t n = columns.columns;
  const double tolerance = 0x1p-52 * std::sqrt(static_cast<double>(n));
  bool rotated = true;
  // About ten sweeps suffice. Columns that hold only rounding errors may never settle.
  for (int sweep = 0; sweep < 40 && std::exchange(rotated, false); ++sweep) {
    for (int64_t p = 0; p < columns.rows; ++p) {
      for (int64_t q = p + 1; q < columns.rows; ++q) {
        const double first = DotOf(columns[p], columns[p], n);
        const double second = DotOf(columns[q], columns[q], n);
        const double both = DotOf(columns[p], columns[q], n);
        if (!(std::abs(both) > tolerance * std::sqrt(first) * std::sqrt(second))) continue;
        const double z = (second - first) / (2 * both);
        const double tangent = std::copysign(1.0, z) / (std::abs(z) + math::Hypot(1, z));
        const double cosine = 1 / std::sqrt(1 + (tangent * tangent));
        Rotate(columns, p, q, cosine, cosine * tangent);
        Rotate(followers, p, q, cosine, cosine * tangent);
        rotated = true;
      }
    }
  }
}

}  // namespace verbatim::numerics

// Factorisations in double, by the textbook loops. Each sum runs in the order of its index.
#ifndef VERBATIM_NUMERICS_LINEAR_ALGEBRA_H_
#define VERBATIM_NUMERICS_LINEAR_ALGEBRA_H_

#include <cstdint>

namespace verbatim::numerics {

// Row by row, without gaps.
struct Matrix {
  double* operator[](int64_t row) const { return values + (row * columns); }

  double* values;
  int64_t rows;
  int64_t columns;
};

// The factorisations work in place. Those that can fail return LAPACK's `info`: 0, or the number of
// the first bad pivot, from 1.

// Reads and writes the lower triangle.
int Cholesky(Matrix a);
// With partial pivoting. Row i was swapped with row pivots[i], counted from 1.
int Lu(Matrix a, int32_t* pivots);
// b becomes the solution of a x = b, where only a's lower triangle counts.
void SolveLower(Matrix a, bool unit_diagonal, Matrix b);

// These take a matrix's columns as rows.

// Householder's QR, with the signs and the storage of LAPACK's geqrf.
void Householder(Matrix columns, double* scales);
// Multiplies by the Q of the first `count` such reflections.
void MultiplyByQ(Matrix reflections, const double* scales, int64_t count, Matrix columns);
// Rotates pairs of columns until all are orthogonal (Hestenes, 1958), and `followers` alike.
void Orthogonalize(Matrix columns, Matrix followers);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_LINEAR_ALGEBRA_H_

// Sums whose order is fixed by their shapes.
#ifndef VERBATIM_NUMERICS_REDUCE_H_
#define VERBATIM_NUMERICS_REDUCE_H_

#include <cstdint>
#include <span>

namespace verbatim::numerics {

inline constexpr int64_t kValuesInBlock = 4096;

// Each block of values is summed in 16 lanes; the blocks are added in order, in double.
double Sum(std::span<const float> values);
// The sum of each array's squares; those are added in order.
double SumSquares(std::span<const std::span<const float>> arrays);
// The same from `sums`, which has that of each block of each array. It reads no array.
double JoinSquares(std::span<const std::span<const float>> arrays, std::span<const float> sums);
// `b` is as long as `a`.
double Dot(std::span<const float> a, std::span<const float> b);

// Column sums are cut into blocks of this many rows.
inline constexpr int64_t kRowsInBlock = 64;

// out[columns] = the sum of the rows of x[rows, columns]. The rows of a block are added in order,
// from zero. The blocks' sums are then summed by the same rule.
void SumColumns(int64_t rows, int64_t columns, const float* x, float* out);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_REDUCE_H_

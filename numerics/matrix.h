// The operands of a matrix product.
#ifndef VERBATIM_NUMERICS_MATRIX_H_
#define VERBATIM_NUMERICS_MATRIX_H_

#include <cstdint>

namespace verbatim::numerics {

// Strides count floats.
struct MatrixView {
  constexpr const float* At(int64_t row, int64_t column) const {
    return data + (row * row_stride) + (column * column_stride);
  }
  constexpr MatrixView From(int64_t row, int64_t column) const {
    return {At(row, column), row_stride, column_stride};
  }
  constexpr MatrixView Transposed() const { return {data, column_stride, row_stride}; }

  const float* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// out[m, n] = a[m, k] b[k, n]. The k terms of an output are cut into blocks of BlockLength(k). Each
// block is one chain of fused multiply-adds from zero. The blocks are added in order, onto the old
// output if `accumulate`, and the bias comes last.
struct Product {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  MatrixView a;
  MatrixView b;
  float* out = nullptr;
  int64_t out_stride = 0;
  const float* bias = nullptr;  // n values, or null.
  bool accumulate = false;
};

// Products of one shape, whose operands lie these strides apart.
struct ProductBatch {
  constexpr Product Item(Product first, int64_t index) const {
    first.a.data += index * a_stride;
    first.b.data += index * b_stride;
    first.out += index * out_stride;
    return first;
  }

  int64_t count = 1;
  int64_t a_stride = 0;
  int64_t b_stride = 0;
  int64_t out_stride = 0;
};

inline constexpr int64_t kLongestBlock = 384;

// The length that cuts k > 0 terms into the fewest blocks, as evenly as it can.
constexpr int64_t BlockLength(int64_t k) {
  const int64_t blocks = (k + kLongestBlock - 1) / kLongestBlock;
  return (k + blocks - 1) / blocks;
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_MATRIX_H_

// What the kernels of exact.cu take.
#ifndef VERBATIM_NUMERICS_CUDA_KERNELS_EXACT_OPERANDS_H_
#define VERBATIM_NUMERICS_CUDA_KERNELS_EXACT_OPERANDS_H_

#include <array>
#include <cstdint>

namespace verbatim::numerics::cuda {

enum class Type : uint8_t { kBool, kByte, kInt, kLong, kFloat, kDouble };

// Of the inputs a, b and c.
enum class Exact : uint8_t {
  kCopy,
  kAdd,
  kSubtract,
  kTimes,
  kDivide,  // Not of integers.
  kNegate,
  kAbs,
  kSign,
  kLarger,  // These two give NaN if either input is.
  kSmaller,
  kEqual,
  kUnequal,
  kLess,
  kAtMost,
  kWhere,  // c ? a : b
};

inline constexpr int kMostDims = 8;

struct ExactOperand {
  // Null for a constant, which is `whole` or `real` as the type says.
  void* data = nullptr;
  Type type = Type::kFloat;
  int64_t whole = 0;
  double real = 0;
  std::array<int64_t, kMostDims> strides = {};  // In elements.
};

// The inputs are converted to the type `in`, and the result to that of the output. The first
// dimension is the innermost.
struct ExactOp {
  Exact op = Exact::kCopy;
  Type in = Type::kFloat;
  int dims = 0;
  std::array<int64_t, kMostDims> sizes = {};
  std::array<ExactOperand, 4> operands;  // The output, then a, b and c.
};

// The largest or the smallest value in each row of x[rows, n], and its place: the first NaN, or
// else the first of equals.
struct RowExtremes {
  int64_t rows;
  int64_t n;  // At least one.
  bool smallest;
  const float* x;
  float* values;
  int64_t* places;
};

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_KERNELS_EXACT_OPERANDS_H_

// Formulas that are applied to each element, or to each row, of contiguous arrays.
#ifndef VERBATIM_NUMERICS_MAPPING_H_
#define VERBATIM_NUMERICS_MAPPING_H_

#include <cstdint>

namespace verbatim::numerics {

// In terms of a Mapping's arrays a, b and c, and its numbers p and q.
enum class Formula : uint8_t {
  kAdd,
  kSubtract,
  kTimes,
  kScale,         // a p
  kDivide,        // a / p
  kAddScaled,     // out + a p, fused
  kShift,         // a + p
  kPlusScaled,    // a + b p. Here and in the next three, each operation rounds.
  kPlusProduct,   // a + b p c
  kPlusQuotient,  // a + b p / c
  kPlusStep,      // c + (b - a) p
  kChange,        // a - b, but 0 where they are equal, as the infinities of a mask are
  kClamp,         // To the bounds p and q
  kRelu,
  kRoot,
  kExp,
  kTanh,
  kSilu,
  kSigmoid,
  kGelu,

  // The gradient is a, and the function's input is b. The sigmoid's b is its output.
  kClampBackward,
  kReluBackward,
  kSiluBackward,
  kSigmoidBackward,
  kGeluBackward,

  // From here on each value is computed in double and rounded once.
  kLog,
  kLogOnePlus,
  kExpLessOne,
  kSine,
  kCosine,
  kPower,                 // a^p
  kInverseDeviation,      // 1 / sqrt(a + p)
  kRunningMean,           // (1 - p) a + p q b
  kCrossEntropyOfLogits,  // Of scores a and targets b. c, unless it is null, weights the positives.
};

constexpr bool IsInDouble(Formula formula) { return formula >= Formula::kLog; }

// Each array holds n floats, or is null if the formula does not use it. `out` may be an input.
struct Mapping {
  Formula formula;
  int64_t n = 0;
  float* out = nullptr;
  const float* a = nullptr;
  const float* b = nullptr;
  const float* c = nullptr;
  double p = 0;
  double q = 0;
};

// The forward passes are of a. The backward passes take the gradient a and the forward's output b.
enum class RowFormula : uint8_t { kSoftmax, kSoftmaxBackward, kLogSoftmax, kLogSoftmaxBackward };

// The arrays are [rows, n].
struct RowMapping {
  RowFormula formula;
  int64_t rows = 0;
  int64_t n = 0;
  float* out = nullptr;
  const float* a = nullptr;
  const float* b = nullptr;
  float scale = 1;  // Of the softmax's input.
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_MAPPING_H_

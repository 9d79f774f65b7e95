// The single-threaded inner loops, built once for each instruction set. Every table gives the same
// bits; the scalar one is the reference. docs/numerics.md states each order of operations.
#ifndef VERBATIM_NUMERICS_ISA_ROUTINES_H_
#define VERBATIM_NUMERICS_ISA_ROUTINES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "numerics/matrix.h"

namespace verbatim::numerics {

// A sum over a row is kept in this many lanes, whatever the width of a vector.
inline constexpr int kLogicalLanes = 16;

// The most columns that one call of `multiply` takes: their part of b then stays in the L2 cache.
inline constexpr int64_t kPanelColumns = 192;

struct Moments {
  float mean;
  float inverse_deviation;
};

// An optimiser takes the gradient as `scale` times the array that it gets, plus `decay` times the
// weight.
struct GradientFactors {
  float scale;
  float decay;
};

struct AdamFactors {
  GradientFactors gradient;
  float one_minus_beta1;
  float beta2;
  float one_minus_beta2;
  float inverse_root_correction;  // 1 / sqrt(1 - beta2^t)
  float epsilon;
  float decay;      // 1 - rate weight_decay
  float step_size;  // rate / (1 - beta1^t)
};

struct AdadeltaFactors {
  GradientFactors gradient;
  float rho;
  float one_minus_rho;
  float epsilon;
  float rate;
};

struct SgdFactors {
  GradientFactors gradient;
  float momentum;
  float rate;
};

// Arrays hold n floats. An output may be one of the inputs.
struct Routines {
  std::string_view isa;

  // Needs k > 0 and n <= kPanelColumns.
  void (*multiply)(const Product& product);

  void (*add)(int64_t n, const float* a, const float* b, float* out);
  void (*subtract)(int64_t n, const float* a, const float* b, float* out);
  void (*times)(int64_t n, const float* a, const float* b, float* out);
  void (*scale)(int64_t n, float factor, const float* x, float* out);
  // out += factor x, fused.
  void (*add_scaled)(int64_t n, float factor, const float* x, float* out);
  void (*relu)(int64_t n, const float* x, float* out);
  void (*relu_backward)(int64_t n, const float* grad, const float* x, float* out);
  void (*sigmoid)(int64_t n, const float* x, float* out);
  void (*sigmoid_backward)(int64_t n, const float* grad, const float* y, float* out);
  void (*gelu)(int64_t n, const float* x, float* out);
  void (*gelu_backward)(int64_t n, const float* grad, const float* x, float* out);
  void (*adam)(int64_t n, const AdamFactors& factors, const float* grad, float* weight,
                float* mean, float* square);
  void (*adadelta)(int64_t n, const AdadeltaFactors& factors, const float* grad, float* weight,
                   float* square, float* update_square);
  void (*sgd)(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
              float* velocity);

  float (*sum)(int64_t n, const float* x);
  float (*dot)(int64_t n, const float* a, const float* b);
  // Of scale x. A row of nothing but -infinity gives NaN.
  void (*softmax)(int64_t n, float scale, const float* x, float* out);
  void (*softmax_backward)(int64_t n, float scale, const float* grad, const float* y, float* out);
  void (*log_softmax)(int64_t n, const float* x, float* out);
  void (*log_softmax_backward)(int64_t n, const float* grad, const float* y, float* out);
  Moments (*layer_norm)(int64_t n, float epsilon, const float* x, const float* weight,
                        const float* bias, float* out);
  // Adds this row's terms to `grad_weight`.
  void (*layer_norm_backward)(int64_t n, Moments moments, const float* grad, const float* x,
                              const float* weight, float* out, float* grad_weight);
};

const Routines& ScalarRoutines();
// Those that this processor can run, best first.
std::vector<const Routines*> VectorRoutines();
// The choice of SetIsa().
const Routines& ActiveRoutines();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_ISA_ROUTINES_H_

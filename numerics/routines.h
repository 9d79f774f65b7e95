// The single-threaded inner loops, built once for each instruction set. Every table gives the same
// bits; the scalar one is the reference. docs/numerics.md states each order of operations.
#ifndef VERBATIM_NUMERICS_ROUTINES_H_
#define VERBATIM_NUMERICS_ROUTINES_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "numerics/mapping.h"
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

// A value at or beyond a bound becomes that bound, and gets no gradient.
struct Bounds {
  float low;
  float high;
};

// Batch norm, with a value for each element of a row: y = clamp(x scale + shift).
struct NormRow {
  const float* mean;
  const float* scale;
  const float* shift;
  Bounds bounds;
};

// One example's step of an LSTM. The gates are four runs: input, forget, candidate and output.
struct LstmCell {
  float* gates;
  const float* old_state;
  float* state;
  float* squashed;  // tanh of the state.
};

// Runs of results are computed in bundles of this many neighbours, which share the loads of a
// factor.
inline constexpr int kBundle = 3;

// For each run of a bundle, the offsets of two runs of floats that are multiplied.
struct Link {
  static constexpr int32_t kNone = -1;

  std::array<int32_t, kBundle> a = {kNone, kNone, kNone};
  int32_t b = kNone;
};

// A square tile of pointers to runs of n floats, row by row, becomes another.
using TileTransform = void (*)(int64_t n, const float* const* in, float* const* out);

// Winograd's F(4x4, 3x3), and the transposes that the weight's gradient needs.
struct WinogradTransforms {
  TileTransform input;            // 6x6 to 6x6
  TileTransform weight;           // 3x3 to 6x6
  TileTransform output;           // 6x6 to 4x4
  TileTransform output_gradient;  // 4x4 to 6x6
  TileTransform weight_gradient;  // 6x6 to 3x3
};

// Arrays hold n floats. An output may be one of the inputs.
struct Routines {
  std::string_view isa;

  // Needs k > 0 and n <= kPanelColumns.
  void (*multiply)(const Product& product);

  void (*map)(const Mapping& mapping);
  void (*map_row)(const RowMapping& mapping, int64_t row);

  // Those of the formulas that other kernels call on short runs.
  void (*add)(int64_t n, const float* a, const float* b, float* out);
  void (*subtract)(int64_t n, const float* a, const float* b, float* out);
  void (*times)(int64_t n, const float* a, const float* b, float* out);
  void (*scale)(int64_t n, float factor, const float* x, float* out);
  // out += factor x, fused.
  void (*add_scaled)(int64_t n, float factor, const float* x, float* out);
  void (*adam)(int64_t n, const AdamFactors& factors, const float* grad, float* weight, float* mean,
               float* square);
  void (*adadelta)(int64_t n, const AdadeltaFactors& factors, const float* grad, float* weight,
                   float* square, float* update_square);
  void (*sgd)(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
              float* velocity);

  float (*sum)(int64_t n, const float* x);
  float (*dot)(int64_t n, const float* a, const float* b);
  // Of scale x. A row of nothing but -infinity gives NaN.
  void (*softmax)(int64_t n, float scale, const float* x, float* out);
  void (*softmax_backward)(int64_t n, float scale, const float* grad, const float* y, float* out);
  Moments (*layer_norm)(int64_t n, float epsilon, const float* x, const float* weight,
                        const float* bias, float* out);
  // Adds this row's terms to `grad_weight`.
  void (*layer_norm_backward)(int64_t n, Moments moments, const float* grad, const float* x,
                              const float* weight, float* out, float* grad_weight);

  // Add x - centre to `sum`, and its square to `squares`.
  void (*norm_sums)(int64_t n, const float* x, const float* centre, float* sum, float* squares);
  // `residual`, unless it is null, is added before the clamp.
  void (*norm)(int64_t n, const NormRow& row, const float* x, const float* residual, float* out);
  // With g the gradient behind the clamp: adds g to `sum`, and g (x - mean) to `products`.
  void (*norm_gradient_sums)(int64_t n, const NormRow& row, const float* grad, const float* x,
                             float* sum, float* products);
  // out = g scale + ((x - mean) stretch + offset)
  void (*norm_backward)(int64_t n, const NormRow& row, const float* stretch, const float* offset,
                        const float* grad, const float* x, float* out);

  // Adds `inputs` to the gates, and leaves them activated.
  void (*lstm_cell)(int64_t n, const LstmCell& cell, const float* inputs, float* out);
  // The output's gradient is the sum of the first two. `grad_state` becomes that of the old state.
  void (*lstm_cell_backward)(int64_t n, const LstmCell& cell, const float* grad,
                             const float* later_grad, float* grad_state, float* grad_gates);

  // The Philox blocks of the counters (first + i, item), for i below n.
  void (*philox)(int64_t n, uint64_t first, uint64_t item, uint64_t key, uint32_t* words);

  // Bundle i has the links starts[i] up to starts[i + 1]. Each of its runs of out is one FMA chain
  // from zero over them, plus the bias unless that is null.
  void (*linked_products)(int64_t n, int64_t runs, const int32_t* starts, const Link* links,
                          const float* a, const float* b, const float* bias, float* out);
  WinogradTransforms winograd;
};

const Routines& ScalarRoutines();
// Those that this processor can run, best first.
std::vector<const Routines*> VectorRoutines();
// The choice of SetIsa().
const Routines& ActiveRoutines();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_ROUTINES_H_

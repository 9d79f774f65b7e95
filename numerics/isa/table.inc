// A processor's table of routines. scalar.cc and vector.cc each include this file after defining
// what formulas.inc needs, and Fold, WholeVector, Multiply and PhiloxBlocks.

template <typename Body>
inline void ForEachValue(int64_t n, Body body) {
  for (int64_t i = 0; i < n; ++i) body(i);
}

template <typename Join>
inline float Halve(std::array<float, kLogicalLanes> lanes, Join join) {
  for (int half = kLogicalLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i] = join(lanes[i], lanes[i + half]);
  }
  return lanes[0];
}

#include "numerics/isa/formulas.inc"
#include "numerics/isa/winograd.inc"
// These use those.
#include "numerics/isa/batch_norm.inc"
#include "numerics/isa/convolution.inc"
#include "numerics/isa/lstm.inc"
#include "numerics/isa/map.inc"
#include "numerics/isa/optimizers.inc"
#include "numerics/isa/rows.inc"

constexpr Routines kRoutines = {
    .isa = kIsa,
    .multiply = Multiply,
    .map = Map,
    .map_row = MapRow,
    .add = AddArrays,
    .subtract = SubtractArrays,
    .times = MultiplyArrays,
    .scale = Scale,
    .add_scaled = AddScaled,
    .adam = Adam,
    .adadelta = Adadelta,
    .sgd = Sgd,
    .sum = Sum,
    .dot = Dot,
    .softmax = Softmax,
    .softmax_backward = SoftmaxBackward,
    .layer_norm = LayerNorm,
    .layer_norm_backward = LayerNormBackward,
    .norm_sums = NormSums,
    .norm = Norm,
    .norm_gradient_sums = NormGradientSums,
    .norm_backward = NormBackward,
    .lstm_cell = LstmStep,
    .lstm_cell_backward = LstmStepBackward,
    .philox = PhiloxBlocks,
    .linked_products = LinkedProducts,
    .winograd = kWinograd,
};

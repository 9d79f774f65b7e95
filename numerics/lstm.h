// The part of an LSTM layer that goes step by step. State and output start at zero.
#ifndef VERBATIM_NUMERICS_LSTM_H_
#define VERBATIM_NUMERICS_LSTM_H_

#include <cstdint>

#include "numerics/matrix.h"
#include "numerics/routines.h"

namespace verbatim::numerics {

// Arrays are [step, example, hidden], and those of gates four times as wide.
struct Recurrence {
  // Rows count the examples of all steps. `zeros` is the state before the first.
  constexpr LstmCell CellAt(int64_t row, const float* zeros) const {
    float* state = states + (row * hidden);
    return {gates + (row * 4 * hidden), row < batch ? zeros : state - (batch * hidden), state,
            squashed + (row * hidden)};
  }

  // One product over all steps and examples.
  constexpr Product WeightGradient(const float* grad_gates, float* out) const {
    return {.m = 4 * hidden,
            .n = hidden,
            .k = (steps - 1) * batch,
            .a = {grad_gates + (batch * 4 * hidden), 1, 4 * hidden},
            .b = {outputs, hidden, 1},
            .out = out,
            .out_stride = hidden};
  }

  int64_t steps;
  int64_t batch;
  int64_t hidden;
  const float* weight;  // [4 hidden, hidden]
  // The forward pass fills these, and the backward pass reads them.
  float* gates;
  float* states;
  float* squashed;
  float* outputs;
};

// `inputs` is the gates' part that does not depend on earlier steps.
void Recur(const Recurrence& recurrence, const float* inputs);

void RecurBackward(const Recurrence& recurrence, const float* grad, float* grad_inputs,
                   float* grad_weight);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_LSTM_H_

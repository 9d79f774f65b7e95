// The part of an LSTM layer that goes step by step. State and output start at zero.
#ifndef VERBATIM_NUMERICS_LSTM_H_
#define VERBATIM_NUMERICS_LSTM_H_

#include <cstdint>

namespace verbatim::numerics {

// Arrays are [step, example, hidden], and those of gates four times as wide.
struct Recurrence {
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

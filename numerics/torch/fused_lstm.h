#ifndef VERBATIM_NUMERICS_TORCH_FUSED_LSTM_H_
#define VERBATIM_NUMERICS_TORCH_FUSED_LSTM_H_

#include <ATen/core/Tensor.h>

namespace verbatim::numerics {

// As nn::LSTM has them for one layer.
struct LstmWeights {
  at::Tensor of_input;
  at::Tensor of_output;
  at::Tensor input_bias;
  at::Tensor output_bias;
};

// The outputs [step, batch, hidden] of one LSTM layer on x [step, batch, feature], from a state of
// zeros. It is one op where at::lstm is a dozen for each step. Outside a PortableScope it is that.
at::Tensor FusedLstm(const at::Tensor& x, const LstmWeights& weights);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_FUSED_LSTM_H_

#include "numerics/torch/fused_lstm.h"

#include <ATen/ops/linear.h>
#include <ATen/ops/lstm.h>
#include <torch/csrc/autograd/custom_function.h>

#include <tuple>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Of the weight, the gates, the states, their tanh and the outputs.
Recurrence Describe(const variable_list& t) {
  return {t[4].size(0), t[4].size(1), t[4].size(2), Data(t[0]),
          Data(t[1]),   Data(t[2]),   Data(t[3]),   Data(t[4])};
}

class Steps : public torch::autograd::Function<Steps> {
 public:
  static at::Tensor forward(AutogradContext* context, const at::Tensor& inputs,
                            const at::Tensor& weight) {
    const KernelScope scope;
    TORCH_CHECK(inputs.dim() == 3 && inputs.size(0) > 0 && weight.dim() == 2 &&
                    inputs.size(2) == weight.size(0) && weight.size(0) == 4 * weight.size(1),
                "an LSTM's gates of ", inputs.sizes(), " do not fit a weight of ", weight.sizes());
    variable_list tensors = {Contiguous(weight), inputs.new_empty(inputs.sizes())};
    for (int i = 0; i < 3; ++i) {
      tensors.push_back(inputs.new_empty({inputs.size(0), inputs.size(1), weight.size(1)}));
    }
    KernelsFor(inputs).Recur(Describe(tensors), Data(Contiguous(inputs)));
    context->save_for_backward(tensors);
    return tensors.back();
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    TORCH_CHECK(!at::GradMode::is_enabled(),
                "the gradient of a fused LSTM cannot itself be differentiated; use at::lstm");
    const variable_list saved = context->get_saved_variables();
    const KernelScope scope;
    const at::Tensor grad_inputs = saved[1].new_empty(saved[1].sizes());
    const at::Tensor grad_weight = saved[0].new_empty(saved[0].sizes());
    KernelsFor(grad_inputs)
        .RecurBackward(Describe(saved), Data(Contiguous(grads[0])), Data(grad_inputs),
                       Data(grad_weight));
    return {grad_inputs, grad_weight};
  }
};

}  // namespace

at::Tensor FusedLstm(const at::Tensor& x, const LstmWeights& weights) {
  const LstmWeights& w = weights;
  if (PortableScope::Active()) {
    return Steps::apply(at::linear(x, w.of_input, w.input_bias.add(w.output_bias)), w.of_output);
  }
  const at::Tensor zeros = x.new_zeros({1, x.size(1), w.of_output.size(1)});
  return std::get<0>(at::lstm(x, {zeros, zeros},
                              {w.of_input, w.of_output, w.input_bias, w.output_bias},
                              /*has_biases=*/true, /*num_layers=*/1, /*dropout=*/0,
                              /*train=*/at::GradMode::is_enabled(), /*bidirectional=*/false,
                              /*batch_first=*/false));
}

}  // namespace verbatim::numerics

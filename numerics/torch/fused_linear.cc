// at::linear as one op with one node of the backward pass. LibTorch makes a dozen ops and several
// nodes of it, which in a small model cost more than the arithmetic. The bits are those of the ops.
#include <ATen/ops/linear_native.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <cstdint>
#include <optional>

#include "numerics/matmul.h"
#include "numerics/reduce.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// The leading dimensions are the rows.
MatrixView RowsOf(const at::Tensor& contiguous) {
  return {Data(contiguous), contiguous.size(-1), 1};
}

void MultiplyInto(const at::Tensor& out, MatrixView a, MatrixView b, int64_t k,
                  const float* bias = nullptr) {
  const int64_t n = out.size(-1);
  Multiply({out.numel() / n, n, k, a, b, Data(out), n, bias});
}

at::Tensor Forward(const at::Tensor& x, const at::Tensor& weight,
                   const std::optional<at::Tensor>& bias) {
  const KernelScope scope;
  at::DimVector shape(x.sizes());
  shape.back() = weight.size(0);
  at::Tensor out = x.new_empty(shape);
  MultiplyInto(out, RowsOf(x), RowsOf(weight).Transposed(), weight.size(1),
               bias ? Data(*bias) : nullptr);
  return out;
}

class Linear : public torch::autograd::Function<Linear> {
 public:
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias) {
    context->save_for_backward({x, weight, bias.value_or(at::Tensor())});
    return Forward(x, weight, bias);
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    const variable_list saved = context->get_saved_variables();
    // A gradient that is itself differentiated needs ops that autograd can follow.
    if (at::GradMode::is_enabled()) {
      const at::Tensor rows = grads[0].flatten(0, -2);
      return {grads[0].matmul(saved[1]), rows.t().mm(saved[0].flatten(0, -2)),
              saved[2].defined() ? rows.sum(0) : at::Tensor()};
    }
    const KernelScope scope;
    const at::Tensor grad = Contiguous(grads[0]);
    const int64_t outputs = grad.size(-1);
    const int64_t rows = grad.numel() / outputs;
    variable_list results(saved.size());
    for (size_t i = 0; i < saved.size(); ++i) {
      if (saved[i].defined() && context->needs_input_grad(i))
        results[i] = grad.new_empty(saved[i].sizes());
    }
    if (results[0].defined()) MultiplyInto(results[0], RowsOf(grad), RowsOf(saved[1]), outputs);
    if (results[1].defined())
      MultiplyInto(results[1], RowsOf(grad).Transposed(), RowsOf(saved[0]), rows);
    if (results[2].defined()) SumColumns(rows, outputs, Data(grad), Data(results[2]));
    return results;
  }
};

bool IsPlain(const at::Tensor& t) {
  return t.scalar_type() == at::kFloat && t.layout() == at::kStrided && t.is_contiguous() &&
         t.numel() > 0;
}

at::Tensor FusedLinear(const at::Tensor& x, const at::Tensor& weight,
                       const std::optional<at::Tensor>& given_bias) {
  const std::optional<at::Tensor> bias =
      given_bias && given_bias->defined() ? given_bias : std::nullopt;
  if (!PortableScope::Active() || !IsPlain(x) || !IsPlain(weight) || x.dim() < 2 ||
      weight.dim() != 2 || x.size(-1) != weight.size(1) ||
      (bias && (!IsPlain(*bias) || bias->sizes() != weight.sizes().slice(0, 1)))) {
    return at::native::linear(x, weight, bias);
  }
  return at::GradMode::is_enabled() ? Linear::apply(x, weight, bias) : Forward(x, weight, bias);
}

TORCH_LIBRARY_IMPL(aten, AutogradCPU, library) { library.impl("linear", TORCH_FN(FusedLinear)); }

}  // namespace
}  // namespace verbatim::numerics

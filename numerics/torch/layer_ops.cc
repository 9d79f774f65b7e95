// Softmax and layer norm.
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

// Along the dimension that follows the op's `kInputs` tensors, which are one or two.
template <RowFormula kFormula, int kInputs>
void AlongDimension(OpCall& call) {
  const int64_t dim = call.Int(kInputs);
  const at::Tensor first = call.Floats(0).transpose(dim, -1).contiguous();
  const at::Tensor second = kInputs == 1 ? first : call.Floats(1).transpose(dim, -1).contiguous();
  TORCH_CHECK(first.sizes() == second.sizes(), "shapes ", first.sizes(), " and ", second.sizes());
  const at::Tensor out = first.new_empty(first.sizes());
  const int64_t n = first.dim() == 0 ? 1 : first.size(-1);
  KernelsFor(out).MapRows(
      {kFormula, n == 0 ? 0 : first.numel() / n, n, Data(out), Data(first), Data(second)});
  call.Return({out.transpose(dim, -1).contiguous()});
}

// A layer norm's weight or bias; `neutral` throughout if it has none.
at::Tensor Affine(const OpCall& call, int argument, at::IntArrayRef shape, float neutral) {
  if (!call.Has(argument)) return call.Tensor(0).new_full(shape, neutral);
  TORCH_CHECK(call.Tensor(argument).sizes() == shape, "layer norm needs parameters of ", shape);
  return call.Floats(argument).contiguous();
}

LayerNormOperands Describe(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& mean,
                           const at::Tensor& inverse_deviation) {
  return {mean.numel(), weight.numel(), Data(x), Data(weight), Data(mean), Data(inverse_deviation)};
}

void NativeLayerNorm(OpCall& call) {
  const at::Tensor x = call.Floats(0).contiguous();
  const std::vector<int64_t> shape = call.Ints(1);
  const int64_t outer = x.dim() - std::ssize(shape);
  TORCH_CHECK(outer >= 0 && x.sizes().slice(outer) == at::IntArrayRef(shape), "layer norm over ",
              at::IntArrayRef(shape), " does not fit an input of ", x.sizes());
  std::vector<int64_t> by_row = x.sizes().slice(0, outer).vec();
  by_row.resize(x.dim(), 1);
  const at::Tensor weight = Affine(call, 2, shape, 1);
  const at::Tensor bias = Affine(call, 3, shape, 0);
  const at::Tensor out = x.new_empty(x.sizes());
  const at::Tensor mean = x.new_empty(by_row);
  const at::Tensor inverse_deviation = x.new_empty(by_row);
  KernelsFor(x).LayerNorm(Describe(x, weight, mean, inverse_deviation), Data(bias),
                          static_cast<float>(call.Number(4)), Data(out));
  call.Return({out, mean, inverse_deviation});
}

void NativeLayerNormBackward(OpCall& call) {
  const at::Tensor grad = call.Floats(0).contiguous();
  const at::Tensor x = call.Floats(1).contiguous();
  const std::vector<int64_t> shape = call.Ints(2);
  const at::Tensor weight = Affine(call, 5, shape, 1);
  const at::Tensor grad_x = x.new_empty(x.sizes());
  const at::Tensor grad_weight = x.new_empty(shape);
  const at::Tensor grad_bias = x.new_empty(shape);
  const LayerNormOperands operands = Describe(x, weight, call.Floats(3), call.Floats(4));
  KernelsFor(x).LayerNormBackward(operands, Data(grad), Data(grad_x), Data(grad_weight));
  if (call.Has(6))
    KernelsFor(x).SumColumns(1, operands.rows, operands.columns, Data(grad), Data(grad_bias));
  call.Return(
      {grad_x, call.Has(5) ? grad_weight : at::Tensor(), call.Has(6) ? grad_bias : at::Tensor()});
}

const bool kRegistered = RegisterOpsForAnyDevice({
    {"_log_softmax", AlongDimension<RowFormula::kLogSoftmax, 1>},
    {"_log_softmax_backward_data", AlongDimension<RowFormula::kLogSoftmaxBackward, 2>},
    {"_softmax", AlongDimension<RowFormula::kSoftmax, 1>},
    {"_softmax_backward_data", AlongDimension<RowFormula::kSoftmaxBackward, 2>},
    {"native_layer_norm", NativeLayerNorm},
    {"native_layer_norm_backward", NativeLayerNormBackward},
});

}  // namespace
}  // namespace verbatim::numerics

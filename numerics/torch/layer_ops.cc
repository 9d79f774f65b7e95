// Softmax and layer norm.
#include <cstdint>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

template <RowFormula kFormula>
at::Tensor OfTwo(const Floats& a, const Floats& b, int64_t dim) {
  const at::Tensor first = a.transpose(dim, -1).contiguous();
  const at::Tensor second = a.is_same(b) ? first : b.transpose(dim, -1).contiguous();
  TORCH_CHECK(first.sizes() == second.sizes(), "shapes ", first.sizes(), " and ", second.sizes());
  const at::Tensor out = first.new_empty(first.sizes());
  const int64_t n = first.dim() == 0 ? 1 : first.size(-1);
  KernelsFor(out).MapRows(
      {kFormula, n == 0 ? 0 : first.numel() / n, n, Data(out), Data(first), Data(second)});
  return out.transpose(dim, -1).contiguous();
}

template <RowFormula kFormula>
at::Tensor OfOne(const Floats& x, int64_t dim) {
  return OfTwo<kFormula>(x, x, dim);
}

// A layer norm's weight or bias; `neutral` throughout if it has none.
at::Tensor Affine(const OptionalFloats& given, const at::Tensor& x, at::IntArrayRef shape,
                  float neutral) {
  if (!given.defined()) return x.new_full(shape, neutral);
  TORCH_CHECK(given.sizes() == shape, "layer norm needs parameters of ", shape);
  return given.contiguous();
}

LayerNormOperands Describe(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& mean,
                           const at::Tensor& inverse_deviation) {
  return {mean.numel(), weight.numel(), Data(x), Data(weight), Data(mean), Data(inverse_deviation)};
}

std::array<at::Tensor, 3> NativeLayerNorm(const Floats& input, const Ints& shape,
                                          const OptionalFloats& given_weight,
                                          const OptionalFloats& given_bias, double epsilon) {
  const at::Tensor x = input.contiguous();
  const int64_t outer = x.dim() - std::ssize(shape);
  TORCH_CHECK(outer >= 0 && x.sizes().slice(outer) == at::IntArrayRef(shape), "layer norm over ",
              at::IntArrayRef(shape), " does not fit an input of ", x.sizes());
  std::vector<int64_t> by_row = x.sizes().slice(0, outer).vec();
  by_row.resize(x.dim(), 1);
  const at::Tensor weight = Affine(given_weight, x, shape, 1);
  const at::Tensor bias = Affine(given_bias, x, shape, 0);
  const at::Tensor out = x.new_empty(x.sizes());
  const at::Tensor mean = x.new_empty(by_row);
  const at::Tensor inverse_deviation = x.new_empty(by_row);
  KernelsFor(x).LayerNorm(Describe(x, weight, mean, inverse_deviation), Data(bias),
                          static_cast<float>(epsilon), Data(out));
  return {out, mean, inverse_deviation};
}

std::array<at::Tensor, 3> NativeLayerNormBackward(const Floats& given, const Floats& input,
                                                  const Ints& shape, const Floats& mean,
                                                  const Floats& inverse_deviation,
                                                  const OptionalFloats& given_weight, Given bias) {
  const at::Tensor grad = given.contiguous();
  const at::Tensor x = input.contiguous();
  const at::Tensor weight = Affine(given_weight, x, shape, 1);
  const at::Tensor grad_x = x.new_empty(x.sizes());
  const at::Tensor grad_weight = x.new_empty(shape);
  const at::Tensor grad_bias = x.new_empty(shape);
  const LayerNormOperands operands = Describe(x, weight, mean, inverse_deviation);
  KernelsFor(x).LayerNormBackward(operands, Data(grad), Data(grad_x), Data(grad_weight));
  if (bias.given)
    KernelsFor(x).SumColumns(1, operands.rows, operands.columns, Data(grad), Data(grad_bias));
  return {grad_x, given_weight.defined() ? grad_weight : at::Tensor(),
          bias.given ? grad_bias : at::Tensor()};
}

const bool kLayerOps = RegisterOpsForAnyDevice({
    {"_log_softmax", Typed<OfOne<RowFormula::kLogSoftmax>>},
    {"_log_softmax_backward_data", Typed<OfTwo<RowFormula::kLogSoftmaxBackward>>},
    {"_softmax", Typed<OfOne<RowFormula::kSoftmax>>},
    {"_softmax_backward_data", Typed<OfTwo<RowFormula::kSoftmaxBackward>>},
    {"native_layer_norm", Typed<NativeLayerNorm>},
    {"native_layer_norm_backward", Typed<NativeLayerNormBackward>},
});

}  // namespace
}  // namespace verbatim::numerics

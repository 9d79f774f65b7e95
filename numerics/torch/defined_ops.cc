// Activations, norms and reductions that are written in other portable ops.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "numerics/corrections.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

at::Tensor Softplus(const at::Tensor& x) { return x.relu() + x.abs().neg().exp().log1p(); }

// `values` where x is positive, else `slope` times them.
template <typename Slope>
at::Tensor Leaky(const at::Tensor& x, const at::Tensor& values, const Slope& slope) {
  return at::where(x > 0, values, values * slope);
}

at::Tensor LeakyRelu(const Reals& x, double slope) { return Leaky(x, x, slope); }
at::Tensor LeakyReluBackward(const Reals& grad, const Reals& x, double slope) {
  return Leaky(x, grad, slope);
}

at::Tensor Prelu(const Reals& x, const Reals& slope) { return Leaky(x, x, slope); }
std::array<at::Tensor, 2> PreluBackward(const Reals& grad, const Reals& x, const Reals& slope) {
  return {Leaky(x, grad, slope), (grad * x).masked_fill(x > 0, 0)};
}

at::Tensor Elu(const Reals& x, double alpha, double scale, double input_scale) {
  return at::where(x > 0, x, (x * input_scale).expm1() * alpha) * scale;
}

at::Tensor EluBackward(const Reals& grad, double alpha, double scale, double input_scale,
                       bool is_result, const Reals& x) {
  const double floor = alpha * scale;
  const at::Tensor above_floor = is_result ? x + floor : (x * input_scale).exp() * floor;
  return grad * (above_floor * input_scale).masked_fill(x > 0, scale);
}

at::Tensor SoftplusOp(const Reals& x, double beta, double threshold) {
  const at::Tensor scaled = x * beta;
  return at::where(scaled > threshold, x, Softplus(scaled) / beta);
}

at::Tensor SoftplusBackward(const Reals& grad, const Reals& x, double beta, double threshold) {
  const at::Tensor scaled = x * beta;
  return grad * scaled.sigmoid().masked_fill(scaled > threshold, 1);
}

std::array<at::Tensor, 2> LogSigmoid(const Reals& x) { return {-Softplus(-x), x.new_empty({0})}; }
at::Tensor LogSigmoidBackward(const Reals& grad, const Reals& x) { return grad * (-x).sigmoid(); }

at::Tensor Mish(const Reals& x) { return x * Softplus(x).tanh(); }

at::Tensor MishBackward(const Reals& grad, const Reals& x) {
  const at::Tensor t = Softplus(x).tanh();
  return grad * (t + (x * x.sigmoid() * (1 - (t * t))));
}

at::Tensor Ramp(const at::Tensor& x) { return (x + 3).clamp(0, 6) / 6; }
at::Tensor RampSlope(const at::Tensor& x) { return (x.abs() < 3).to(x.scalar_type()) / 6; }

at::Tensor Hardsigmoid(const Reals& x) { return Ramp(x); }
at::Tensor HardsigmoidBackward(const Reals& grad, const Reals& x) { return grad * RampSlope(x); }
at::Tensor Hardswish(const Reals& x) { return x * Ramp(x); }
at::Tensor HardswishBackward(const Reals& grad, const Reals& x) {
  return grad * (Ramp(x) + (x * RampSlope(x)));
}

at::Tensor Glu(const Reals& x, int64_t dim) {
  const std::vector<at::Tensor> halves = x.chunk(2, dim);
  return halves.at(0) * halves.at(1).sigmoid();
}

at::Tensor GluBackward(const Reals& grad, const Reals& x, int64_t dim) {
  const std::vector<at::Tensor> halves = x.chunk(2, dim);
  const at::Tensor gate = halves[1].sigmoid();
  const at::Tensor gated = grad * gate;
  return at::cat({gated, gated * halves[0] * (1 - gate)}, dim);
}

// A layer norm of each group, then each channel's weight and bias.
std::array<at::Tensor, 3> GroupNorm(const Reals& x, const at::Tensor& weight,
                                    const at::Tensor& bias, int64_t batch, int64_t channels,
                                    int64_t pixels, int64_t count, double epsilon) {
  const at::Tensor groups = x.reshape({batch, count, channels / count * pixels});
  auto [y, mean, inverse] = at::native_layer_norm(groups, {groups.size(2)}, {}, {}, epsilon);
  y = y.view({batch, channels, pixels});
  if (weight.defined()) y = y * weight.unsqueeze(1);
  if (bias.defined()) y = y + bias.unsqueeze(1);
  return {y.view(x.sizes()), mean.squeeze(2), inverse.squeeze(2)};
}

std::array<at::Tensor, 3> GroupNormBackward(const Reals& given, const Reals& x, const Reals& means,
                                            const Reals& inverses, const at::Tensor& weight,
                                            int64_t batch, int64_t channels, int64_t pixels,
                                            int64_t count, const std::vector<bool>& wanted) {
  const at::Tensor grad = given.reshape({batch, channels, pixels});
  const at::Tensor groups = x.reshape({batch, count, channels / count * pixels});
  const at::Tensor mean = means.unsqueeze(2);
  const at::Tensor inverse = inverses.unsqueeze(2);
  const at::Tensor weighted = weight.defined() ? grad * weight.unsqueeze(1) : grad;
  const at::Tensor grad_x = std::get<0>(
      at::native_layer_norm_backward(weighted.reshape(groups.sizes()), groups, {groups.size(2)},
                                     mean, inverse, {}, {}, {true, false, false}));
  const at::Tensor normalized = ((groups - mean) * inverse).reshape(grad.sizes());
  return {grad_x.view(x.sizes()),
          wanted[1] ? (grad * normalized).sum(at::IntArrayRef{0, 2}) : at::Tensor(),
          wanted[2] ? grad.sum(at::IntArrayRef{0, 2}) : at::Tensor()};
}

at::Tensor Var(const Reals& x, const Ints& dims, std::optional<double> correction, bool keep_dims) {
  const at::Tensor squares = (x - x.mean(dims, /*keepdim=*/true)).square().sum(dims, keep_dims);
  const int64_t count = squares.numel() == 0 ? 0 : x.numel() / squares.numel();
  const double freedom = static_cast<double>(count) - correction.value_or(1);
  if (freedom < 0 && squares.numel() > 0 && Predates(kVarianceOfTooFewValues))
    Refuse(kVarianceOfTooFewValues);
  return squares / std::max(freedom, 0.0);
}

at::Tensor Std(const Reals& x, const Ints& dims, std::optional<double> correction, bool keep_dims) {
  return Var(x, dims, correction, keep_dims).sqrt();
}

at::Tensor VectorNorm(const Reals& x, std::optional<double> order, const Ints& dims,
                      bool keep_dims) {
  if (order == 1) return x.abs().sum(dims, keep_dims);
  if (order.value_or(2) != 2) Refuse("of an order other than 1 or 2");
  return (x * x).sum(dims, keep_dims).sqrt();
}

at::Tensor VectorNormAs(const Reals& x, std::optional<double> order, const Ints& dims,
                        bool keep_dims, std::optional<at::ScalarType> dtype) {
  return VectorNorm(AsReals(x.to(dtype.value_or(x.scalar_type()))), order, dims, keep_dims);
}

at::Tensor LogSumExp(const Reals& x, const Ints& dims, bool keep_dims) {
  at::Tensor largest = x.amax(dims, /*keepdim=*/true);
  largest = largest.masked_fill(largest.isinf(), 0);
  const at::Tensor sum = (x - largest).exp().sum(dims, keep_dims);
  return sum.log() + largest.reshape(sum.sizes());
}

// A row that is masked throughout gets zeros.
at::Tensor SafeSoftmax(const Reals& x, int64_t dim, std::optional<at::ScalarType> dtype) {
  return x.softmax(dim, dtype).masked_fill(x.isneginf().all(dim, /*keepdim=*/true), 0);
}

const bool kDefinedOps = RegisterDefinedOps({
    {"_prelu_kernel", Typed<Prelu>},
    {"_prelu_kernel_backward", Typed<PreluBackward>},
    {"_safe_softmax", Typed<SafeSoftmax>},
    {"elu", Typed<Elu>},
    {"elu_backward", Typed<EluBackward>},
    {"glu", Typed<Glu>},
    {"glu_backward", Typed<GluBackward>},
    {"hardsigmoid", Typed<Hardsigmoid>},
    {"hardsigmoid_backward", Typed<HardsigmoidBackward>},
    {"hardswish", Typed<Hardswish>},
    {"hardswish_backward", Typed<HardswishBackward>},
    {"leaky_relu", Typed<LeakyRelu>},
    {"leaky_relu_backward", Typed<LeakyReluBackward>},
    {"linalg_vector_norm", Typed<VectorNormAs>},
    {"log_sigmoid_backward", Typed<LogSigmoidBackward>},
    {"log_sigmoid_forward", Typed<LogSigmoid>},
    {"logsumexp", Typed<LogSumExp>},
    {"mish", Typed<Mish>},
    {"mish_backward", Typed<MishBackward>},
    {"native_group_norm", Typed<GroupNorm>},
    {"native_group_norm_backward", Typed<GroupNormBackward>},
    {"norm.ScalarOpt_dim", Typed<VectorNorm>},
    {"softplus", Typed<SoftplusOp>},
    {"softplus_backward", Typed<SoftplusBackward>},
    {"std.correction", Typed<Std>},
    {"var.correction", Typed<Var>},
});

}  // namespace
}  // namespace verbatim::numerics

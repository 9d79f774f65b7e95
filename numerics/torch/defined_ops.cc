// Activations, norms and reductions that are written in other portable ops.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/native_layer_norm.h>
#include <ATen/ops/native_layer_norm_backward.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <tuple>
#include <vector>

#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

at::Tensor Softplus(const at::Tensor& x) { return x.relu() + x.abs().neg().exp().log1p(); }

// `values` where x is positive, else `slope` times them.
template <typename Slope>
at::Tensor Leaky(const at::Tensor& x, const at::Tensor& values, const Slope& slope) {
  return at::where(x > 0, values, values * slope);
}

void LeakyRelu(OpCall& call) {
  call.Return({Leaky(call.Floats(0), call.Floats(0), call.Number(1))});
}

void LeakyReluBackward(OpCall& call) {
  call.Return({Leaky(call.Floats(1), call.Floats(0), call.Number(2))});
}

void Prelu(OpCall& call) { call.Return({Leaky(call.Floats(0), call.Floats(0), call.Floats(1))}); }

void PreluBackward(OpCall& call) {
  const at::Tensor& grad = call.Floats(0);
  const at::Tensor& x = call.Floats(1);
  call.Return({Leaky(x, grad, call.Floats(2)), (grad * x).masked_fill(x > 0, 0)});
}

void Elu(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  call.Return(
      {at::where(x > 0, x, (x * call.Number(3)).expm1() * call.Number(1)) * call.Number(2)});
}

void EluBackward(OpCall& call) {
  const double scale = call.Number(2);
  const double floor = call.Number(1) * scale;
  const at::Tensor& x = call.Floats(5);
  const at::Tensor above_floor = call.Bool(4) ? x + floor : (x * call.Number(3)).exp() * floor;
  call.Return({call.Floats(0) * (above_floor * call.Number(3)).masked_fill(x > 0, scale)});
}

void SoftplusOp(OpCall& call) {
  const at::Tensor scaled = call.Floats(0) * call.Number(1);
  call.Return(
      {at::where(scaled > call.Number(2), call.Floats(0), Softplus(scaled) / call.Number(1))});
}

void SoftplusBackward(OpCall& call) {
  const at::Tensor scaled = call.Floats(1) * call.Number(2);
  call.Return({call.Floats(0) * scaled.sigmoid().masked_fill(scaled > call.Number(3), 1)});
}

void LogSigmoid(OpCall& call) {
  call.Return({-Softplus(-call.Floats(0)), call.Floats(0).new_empty({0})});
}

void LogSigmoidBackward(OpCall& call) {
  call.Return({call.Floats(0) * (-call.Floats(1)).sigmoid()});
}

void Mish(OpCall& call) { call.Return({call.Floats(0) * Softplus(call.Floats(0)).tanh()}); }

void MishBackward(OpCall& call) {
  const at::Tensor& x = call.Floats(1);
  const at::Tensor t = Softplus(x).tanh();
  call.Return({call.Floats(0) * (t + (x * x.sigmoid() * (1 - (t * t))))});
}

at::Tensor Ramp(const at::Tensor& x) { return (x + 3).clamp(0, 6) / 6; }
at::Tensor RampSlope(const at::Tensor& x) { return (x.abs() < 3).to(at::kFloat) / 6; }

void Hardsigmoid(OpCall& call) { call.Return({Ramp(call.Floats(0))}); }

void HardsigmoidBackward(OpCall& call) {
  call.Return({call.Floats(0) * RampSlope(call.Floats(1))});
}

void Hardswish(OpCall& call) { call.Return({call.Floats(0) * Ramp(call.Floats(0))}); }

void HardswishBackward(OpCall& call) {
  const at::Tensor& x = call.Floats(1);
  call.Return({call.Floats(0) * (Ramp(x) + (x * RampSlope(x)))});
}

void Glu(OpCall& call) {
  const std::vector<at::Tensor> halves = call.Floats(0).chunk(2, call.Int(1));
  call.Return({halves.at(0) * halves.at(1).sigmoid()});
}

void GluBackward(OpCall& call) {
  const std::vector<at::Tensor> halves = call.Floats(1).chunk(2, call.Int(2));
  const at::Tensor gate = halves[1].sigmoid();
  const at::Tensor gated = call.Floats(0) * gate;
  call.Return({at::cat({gated, gated * halves[0] * (1 - gate)}, call.Int(2))});
}

// A layer norm of each group, then each channel's weight and bias.
void GroupNorm(OpCall& call) {
  const at::Tensor groups = call.Floats(0).reshape({call.Int(3), call.Int(6), -1});
  auto [y, mean, inverse] = at::native_layer_norm(groups, {groups.size(2)}, {}, {}, call.Number(7));
  y = y.view({call.Int(3), call.Int(4), -1});
  if (call.Has(1)) y = y * call.Floats(1).unsqueeze(1);
  if (call.Has(2)) y = y + call.Floats(2).unsqueeze(1);
  call.Return({y.view(call.Floats(0).sizes()), mean.squeeze(2), inverse.squeeze(2)});
}

void GroupNormBackward(OpCall& call) {
  const at::Tensor grad = call.Floats(0).reshape({call.Int(5), call.Int(6), -1});
  const at::Tensor groups = call.Floats(1).reshape({call.Int(5), call.Int(8), -1});
  const at::Tensor mean = call.Floats(2).unsqueeze(2);
  const at::Tensor inverse = call.Floats(3).unsqueeze(2);
  const at::Tensor weighted = call.Has(4) ? grad * call.Floats(4).unsqueeze(1) : grad;
  const at::Tensor grad_x = std::get<0>(
      at::native_layer_norm_backward(weighted.reshape(groups.sizes()), groups, {groups.size(2)},
                                     mean, inverse, {}, {}, {true, false, false}));
  const at::Tensor normalized = ((groups - mean) * inverse).reshape(grad.sizes());
  const std::vector<bool> wanted = call.Bools(9);
  call.Return({grad_x.view(call.Floats(1).sizes()),
               wanted[1] ? (grad * normalized).sum(at::IntArrayRef{0, 2}) : at::Tensor(),
               wanted[2] ? grad.sum(at::IntArrayRef{0, 2}) : at::Tensor()});
}

std::vector<int64_t> Dimensions(const OpCall& call, int argument) {
  return call.Has(argument) ? call.Ints(argument) : std::vector<int64_t>();
}

at::Tensor Variance(const OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  const std::vector<int64_t> dims = Dimensions(call, 1);
  const at::Tensor squares = (x - x.mean(dims, /*keepdim=*/true)).square().sum(dims, call.Bool(3));
  const int64_t count = squares.numel() == 0 ? 0 : x.numel() / squares.numel();
  return squares / (static_cast<double>(count) - (call.Has(2) ? call.Number(2) : 1));
}

void Var(OpCall& call) { call.Return({Variance(call)}); }
void Std(OpCall& call) { call.Return({Variance(call).sqrt()}); }

void VectorNorm(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  const double order = call.Has(1) ? call.Number(1) : 2;
  if (order != 1 && order != 2) call.Refuse("of an order other than 1 or 2");
  const at::Tensor sum = (order == 1 ? x.abs() : x * x).sum(Dimensions(call, 2), call.Bool(3));
  call.Return({order == 1 ? sum : sum.sqrt()});
}

void LogSumExp(OpCall& call) {
  const at::Tensor& x = call.Floats(0);
  const std::vector<int64_t> dims = call.Ints(1);
  at::Tensor largest = x.amax(dims, /*keepdim=*/true);
  largest = largest.masked_fill(largest.isinf(), 0);
  const at::Tensor sum = (x - largest).exp().sum(dims, call.Bool(2));
  call.Return({sum.log() + largest.reshape(sum.sizes())});
}

// A row that is masked throughout gets zeros.
void SafeSoftmax(OpCall& call) {
  if (call.Has(2)) call.Refuse("with a dtype");
  const at::Tensor& x = call.Floats(0);
  const int64_t dim = call.Int(1);
  call.Return({x.softmax(dim).masked_fill(x.isneginf().all(dim, /*keepdim=*/true), 0)});
}

const bool kRegistered = RegisterDefinedOps({
    {"_prelu_kernel", Prelu},
    {"_prelu_kernel_backward", PreluBackward},
    {"_safe_softmax", SafeSoftmax},
    {"elu", Elu},
    {"elu_backward", EluBackward},
    {"glu", Glu},
    {"glu_backward", GluBackward},
    {"hardsigmoid", Hardsigmoid},
    {"hardsigmoid_backward", HardsigmoidBackward},
    {"hardswish", Hardswish},
    {"hardswish_backward", HardswishBackward},
    {"leaky_relu", LeakyRelu},
    {"leaky_relu_backward", LeakyReluBackward},
    {"linalg_vector_norm", VectorNorm},
    {"log_sigmoid_backward", LogSigmoidBackward},
    {"log_sigmoid_forward", LogSigmoid},
    {"logsumexp", LogSumExp},
    {"mish", Mish},
    {"mish_backward", MishBackward},
    {"native_group_norm", GroupNorm},
    {"native_group_norm_backward", GroupNormBackward},
    {"norm.ScalarOpt_dim", VectorNorm},
    {"softplus", SoftplusOp},
    {"softplus_backward", SoftplusBackward},
    {"std.correction", Std},
    {"var.correction", Var},
});

}  // namespace
}  // namespace verbatim::numerics

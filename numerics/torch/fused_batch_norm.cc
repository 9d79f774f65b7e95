// A batch norm with what comes before and after it, as one node of the backward pass.
#include "numerics/torch/fused_batch_norm.h"

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/hardtanh.h>
#include <torch/csrc/autograd/saved_variable.h>

#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "numerics/batch_norm_by_rows.h"
#include "numerics/convolution_gradients.h"
#include "numerics/torch/backward_node.h"
#include "numerics/torch/batch_norm_ops.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::autograd::SavedVariable;
using torch::autograd::variable_list;

// A node of the backward pass that keeps a batch norm's channels, and further tensors.
class NormNode : public torch::autograd::Node {
 public:
  // After `y` has this node as its history, since it may be among the tensors.
  void Save(const NormChannels& c, std::initializer_list<at::Tensor> tensors, const at::Tensor& y) {
    saved_.reserve(4 + tensors.size());
    for (const at::Tensor& t : {c.weight, c.bias, c.mean, c.inverse_deviation})
      saved_.emplace_back(t, /*is_output=*/false);
    for (const at::Tensor& t : tensors) saved_.emplace_back(t, /*is_output=*/t.is_same(y));
  }

  void release_variables() override {
    for (SavedVariable& variable : saved_) variable.reset_data();
  }

 protected:
  using Node::Node;

  virtual variable_list Differentiate(const at::Tensor& grad, const NormChannels& channels,
                                      std::span<const at::Tensor> tensors) const = 0;

  variable_list apply(variable_list&& grads) final {
    const at::Tensor grad = std::move(std::move(grads)[0]);
    if (!grad.defined()) return variable_list(num_outputs());
    TORCH_CHECK(
        !at::GradMode::is_enabled(),
        "the gradient of a fused batch norm cannot itself be differentiated; use at::batch_norm");
    variable_list t;
    for (const SavedVariable& variable : saved_) t.push_back(variable.unpack(getptr()));
    const KernelScope scope;
    return Differentiate(grad, {t[0], t[1], t[2], t[3]}, std::span(t).subspan(4));
  }

 private:
  std::vector<SavedVariable> saved_;
};

// Its edges lead to x, the weight, the bias and the residual. It keeps x, which tells where the
// clamp acted, and with a residual the result too.
class BatchNormBackward final : public NormNode {
 public:
  BatchNormBackward(const at::Tensor& x, const BatchNormArguments& a, const at::Tensor& residual,
                    Bounds bounds)
      : NormNode(torch::autograd::collect_next_edges(x, a.weight, a.bias, residual)),
        training_(a.training),
        bounds_(bounds) {}

  std::string name() const override { return "BatchNormBackward"; }

 protected:
  variable_list Differentiate(const at::Tensor& given, const NormChannels& channels,
                              std::span<const at::Tensor> tensors) const override {
    const at::Tensor& x = tensors[0];
    const at::Tensor& y = tensors[1];
    if (!y.defined()) {
      const bool spent = given.use_count() == 1 && given.storage().use_count() == 1;
      const auto grads = BatchNormGradients(given, x, channels, training_, bounds_, spent);
      return {grads[0], grads[1], grads[2], {}};
    }
    const at::Tensor grad =
        bounds_.low == kUnbounded.low && bounds_.high == kUnbounded.high
            ? given
            : MapElements(Formula::kClampBackward, given, y, bounds_.low, bounds_.high);
    const auto grads = BatchNormGradients(grad, x, channels, training_, kUnbounded);
    return {grads[0], grads[1], grads[2], grad};
  }

 private:
  bool training_;
  Bounds bounds_;
};

at::Tensor Convolve(const at::Tensor& x, const ConvolutionArguments& c) {
  return at::convolution(x, c.weight, {}, {c.stride, c.stride}, c.padding, {1, 1},
                         /*transposed=*/false, {0, 0}, c.depthwise ? x.size(1) : 1);
}

Convolution ShapeOf(const at::Tensor& x, const ConvolutionArguments& c) {
  return {x.size(0),
          x.size(1),
          c.weight.size(0),
          {{x.size(2), c.weight.size(2), c.stride, c.padding[0], 1},
           {x.size(3), c.weight.size(3), c.stride, c.padding[1], 1}},
          c.depthwise};
}

// Its edges lead to x, the filters, the weight and the bias. It keeps x, the filters and their
// convolution.
class ConvolutionNormBackward final : public NormNode {
 public:
  ConvolutionNormBackward(const at::Tensor& x, const ConvolutionArguments& c,
                          const BatchNormArguments& a, Bounds bounds)
      : NormNode(torch::autograd::collect_next_edges(x, c.weight, a.weight, a.bias)),
        shape_(ShapeOf(x, c)),
        bounds_(bounds) {}

  std::string name() const override { return "ConvolutionNormBackward"; }

 protected:
  variable_list Differentiate(const at::Tensor& grad, const NormChannels& channels,
                              std::span<const at::Tensor> tensors) const override {
    const at::Tensor& x = tensors[0];
    const at::Tensor& filters = tensors[1];
    const at::Tensor& between = tensors[2];
    const at::Tensor inputs = ChannelsLast(x);
    const at::Tensor outputs = ChannelsLast(between);
    const at::Tensor grad_x = EmptyFloats(inputs.sizes(), x);
    const at::Tensor grad_filters = EmptyFloats(filters.sizes(), x);
    const at::Tensor grad_weight = EmptyFloats(shape_.out_channels, x);
    const at::Tensor grad_bias = EmptyFloats(shape_.out_channels, x);
    const auto use = [&](WriteRows write) {
      (shape_.depthwise ? DepthwiseGradients : PointwiseGradients)(
          shape_, {write, Data(inputs), Data(filters), Data(grad_x), Data(grad_filters)});
    };
    const BatchNorm norm = DescribeBatchNorm(outputs, channels, bounds_, /*plane=*/1);
    NormalizeBackwardByRows(norm, /*own_statistics=*/true, Data(ChannelsLast(grad)), use,
                            Data(grad_weight), Data(grad_bias));
    return {ChannelsFirst(grad_x, x), grad_filters, grad_weight, grad_bias};
  }

 private:
  Convolution shape_;
  Bounds bounds_;
};

at::Tensor ConvolveAndNormalize(const at::Tensor& x, const ConvolutionArguments& convolution,
                                const BatchNormArguments& arguments, Bounds bounds) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  const at::Tensor between = Convolve(x, convolution);
  const KernelScope scope;
  NormChannels channels;
  at::Tensor y = BatchNormForward(between, arguments, {}, bounds, channels);
  const auto node = MakeNode<ConvolutionNormBackward>(x, convolution, arguments, bounds);
  torch::autograd::set_history(y, node);
  node->Save(channels, {x, convolution.weight, between}, y);
  return y;
}

at::Tensor Normalize(const at::Tensor& x, const BatchNormArguments& a, const at::Tensor& residual,
                     Bounds bounds) {
  const KernelScope scope;
  NormChannels channels;
  at::Tensor y = BatchNormForward(x, a, residual, bounds, channels);
  if (torch::autograd::compute_requires_grad(x, a.weight, a.bias, residual)) {
    const auto node = MakeNode<BatchNormBackward>(x, a, residual, bounds);
    torch::autograd::set_history(y, node);
    node->Save(channels, {x, residual.defined() ? y : at::Tensor()}, y);
  }
  return y;
}

}  // namespace

at::Tensor FusedConvolutionNorm(const at::Tensor& x, const ConvolutionArguments& convolution,
                                const BatchNormArguments& arguments, Bounds bounds) {
  const at::Tensor& filters = convolution.weight;
  const auto suits = [](const at::Tensor& t) {
    return t.defined() && t.is_cpu() && t.scalar_type() == at::kFloat && t.requires_grad() &&
           SuitsOwnNode(t);
  };
  // One channel would be no depthwise convolution to the op, which chooses the order.
  if (PortableScope::Active() && at::GradMode::is_enabled() && arguments.training && suits(x) &&
      suits(filters) && suits(arguments.weight) && suits(arguments.bias) && x.dim() == 4 &&
      x.size(1) > 1 && filters.dim() == 4 && filters.is_contiguous() &&
      (!convolution.depthwise || filters.size(0) == x.size(1)) &&
      GradientsPayTogether(ShapeOf(x, convolution))) {
    return ConvolveAndNormalize(x, convolution, arguments, bounds);
  }
  return FusedBatchNorm(Convolve(x, convolution), arguments, {}, bounds);
}

at::Tensor FusedBatchNorm(const at::Tensor& x, const BatchNormArguments& arguments,
                          const at::Tensor& residual, Bounds bounds) {
  const BatchNormArguments& a = arguments;
  const auto suits = [&](const at::Tensor& t) {
    return t.defined() && t.device() == x.device() && SuitsOwnNode(t);
  };
  if (PortableScope::Active() && suits(x) && suits(a.weight) && suits(a.bias) &&
      (!residual.defined() || (residual.sizes() == x.sizes() && suits(residual)))) {
    return Normalize(x, a, residual, bounds);
  }
  const at::Tensor y = at::batch_norm(x, a.weight, a.bias, a.running_mean, a.running_variance,
                                      a.training, a.momentum, a.epsilon,
                                      /*cudnn_enabled=*/false);
  return at::hardtanh(residual.defined() ? y.add(residual) : y, bounds.low, bounds.high);
}

}  // namespace verbatim::numerics

// Convolutions in one or two dimensions: plain, grouped, depthwise and transposed.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

struct Options {
  Ints stride;
  Ints padding;
  Ints dilation;
  bool transposed;
  Ints output_padding;
  int64_t groups;
};

// A transposed convolution is another's input gradient. So this class speaks of that other one: it
// maps wide images, as ChannelsLast() gives them, to narrow ones.
class Layer {
 public:
  Layer(const at::Tensor& input, const at::Tensor& weight, const Options& options)
      : weight_(Contiguous(weight)), transposed_(options.transposed), groups_(options.groups) {
    if (input.dim() != 3 && input.dim() != 4) Refuse("in three dimensions");
    if (input.numel() == 0 || weight.numel() == 0) Refuse("of empty tensors");
    TORCH_CHECK(weight.dim() == input.dim() && groups_ > 0 && weight.size(0) % groups_ == 0 &&
                    input.size(1) == (transposed_ ? weight.size(0) : weight.size(1) * groups_),
                "weights of shape ", weight.sizes(), " in ", groups_,
                " groups do not fit an input of ", input.sizes());
    shape_.batch = input.size(0);
    shape_.depthwise = groups_ > 1 && weight.size(0) == groups_ && weight.size(1) == 1;
    shape_.out_channels = shape_.depthwise ? groups_ : weight.size(0) / groups_;
    shape_.in_channels = shape_.depthwise ? groups_ : weight.size(1);
    if (shape_.depthwise) groups_ = 1;
    shape_.windows.rows.inputs = 1;
    wide_ = narrow_ = {shape_.batch};
    for (int64_t dim = 2; dim < input.dim(); ++dim) {
      const auto option = [&](const Ints& values) {
        return values.at(values.size() == 1 ? 0 : dim - 2);
      };
      Window& window = dim + 1 < input.dim() ? shape_.windows.rows : shape_.windows.columns;
      window = {input.size(dim), weight.size(dim), option(options.stride), option(options.padding),
                option(options.dilation)};
      TORCH_CHECK(window.stride > 0 && window.padding >= 0 && window.dilation > 0,
                  "a stride, padding or dilation is out of range");
      if (transposed_) {
        if (option(options.output_padding) >= window.stride)
          Refuse("with an output padding as large as the stride");
        window.inputs = window.InputOf(input.size(dim) - 1, 0) + window.Span() - window.padding +
                        option(options.output_padding);
      }
      TORCH_CHECK(window.inputs > 0 && window.Span() <= window.inputs + (2 * window.padding),
                  "a kernel of ", weight.sizes(), " is too large for an input of ", input.sizes());
      wide_.push_back(window.inputs);
      narrow_.push_back(window.Outputs());
    }
    const Windows& windows = shape_.windows;
    if (shape_.depthwise && (windows.InputPixels() + windows.OutputPixels()) *
                                    std::max(shape_.in_channels, windows.Taps()) >
                                std::numeric_limits<int32_t>::max()) {
      Refuse("of an image with over 2^31 values");
    }
    algorithm_ = KernelsFor(weight).AlgorithmFor(shape_);
  }

  // `bias` may be null.
  at::Tensor Narrow(const at::Tensor& wide, const float* bias) const {
    return ByGroup(narrow_, shape_.out_channels, [&](int64_t group, float* out) {
      algorithm_.forward(shape_, Data(Part(wide, group)), Weights(weight_, group),
                         bias == nullptr ? nullptr : bias + (group * shape_.out_channels), out);
    });
  }

  at::Tensor Widen(const at::Tensor& narrow) const {
    return ByGroup(wide_, shape_.in_channels, [&](int64_t group, float* out) {
      algorithm_.input_gradient(shape_, Data(Part(narrow, group)), Weights(weight_, group), out);
    });
  }

  at::Tensor WeightGradient(const at::Tensor& narrow, const at::Tensor& wide) const {
    at::Tensor out = EmptyFloats(weight_.sizes(), weight_);
    for (int64_t group = 0; group < groups_; ++group) {
      algorithm_.weight_gradient(shape_, Data(Part(narrow, group)), Data(Part(wide, group)),
                                 Weights(out, group));
    }
    return out;
  }

 private:
  at::Tensor Part(const at::Tensor& pixels, int64_t group) const {
    const int64_t channels = pixels.size(-1) / groups_;
    return groups_ == 1 ? pixels : Contiguous(pixels.narrow(-1, group * channels, channels));
  }

  float* Weights(const at::Tensor& all, int64_t group) const {
    return Data(all) + (all.numel() / groups_ * group);
  }

  template <typename Fill>
  at::Tensor ByGroup(std::vector<int64_t> shape, int64_t channels, Fill fill) const {
    shape.push_back(channels);
    std::vector<at::Tensor> parts;
    for (int64_t group = 0; group < groups_; ++group) {
      parts.push_back(EmptyFloats(shape, weight_));
      fill(group, Data(parts.back()));
    }
    if (groups_ == 1) return parts[0];
    shape.back() *= groups_;
    const at::Tensor all = EmptyFloats(shape, weight_);
    for (int64_t group = 0; group < groups_; ++group) {
      CopyInto(all.narrow(-1, group * channels, channels), parts[group]);
    }
    return all;
  }

  at::Tensor weight_;
  bool transposed_;
  int64_t groups_;
  Convolution shape_;  // Of one group.
  ConvolutionAlgorithm algorithm_ = {};
  std::vector<int64_t> wide_;  // The shapes without the channels.
  std::vector<int64_t> narrow_;
};

at::Tensor Convolve(const Floats& input, const Floats& weight, const OptionalFloats& given_bias,
                    const Ints& stride, const Ints& padding, const Ints& dilation, bool transposed,
                    const Ints& output_padding, int64_t groups) {
  const Layer layer(input, weight, {stride, padding, dilation, transposed, output_padding, groups});
  const at::Tensor bias = given_bias.defined() ? given_bias.contiguous() : at::Tensor();
  const int64_t channels = transposed ? weight.size(1) * groups : weight.size(0);
  TORCH_CHECK(!bias.defined() || bias.numel() == channels, "the bias must have ", channels,
              " values");
  const at::Tensor x = ChannelsLast(input);
  const at::Tensor y =
      transposed ? layer.Widen(x) : layer.Narrow(x, bias.defined() ? Data(bias) : nullptr);
  if (transposed && bias.defined()) y.add_(bias.view(-1));
  return ChannelsFirst(y, input);
}

std::array<at::Tensor, 3> ConvolveBackward(const Floats& given, const Floats& input,
                                           const Floats& weight, Unused /*bias_sizes*/,
                                           const Ints& stride, const Ints& padding,
                                           const Ints& dilation, bool transposed,
                                           const Ints& output_padding, int64_t groups,
                                           const std::vector<bool>& wanted) {
  const Layer layer(input, weight, {stride, padding, dilation, transposed, output_padding, groups});
  const at::Tensor grad = ChannelsLast(given);
  at::Tensor grad_input;
  at::Tensor grad_weight;
  at::Tensor grad_bias;
  if (wanted[2]) {
    grad_bias = EmptyFloats(grad.size(-1), grad);
    KernelsFor(grad).SumColumns(1, grad.numel() / grad.size(-1), grad.size(-1), Data(grad),
                                Data(grad_bias));
  }
  if (wanted[1]) {
    const at::Tensor x = ChannelsLast(input);
    grad_weight = transposed ? layer.WeightGradient(x, grad) : layer.WeightGradient(grad, x);
  }
  if (wanted[0]) {
    grad_input = ChannelsFirst(transposed ? layer.Narrow(grad, nullptr) : layer.Widen(grad), input);
  }
  return {grad_input, grad_weight, grad_bias};
}

const bool kConvolutionOps = RegisterOpsForAnyDevice({
    {"convolution", Typed<Convolve>},
    {"convolution_backward", Typed<ConvolveBackward>},
});

}  // namespace
}  // namespace verbatim::numerics

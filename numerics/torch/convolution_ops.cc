// Convolutions in one or two dimensions: plain, grouped, depthwise and transposed.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

// A transposed convolution is another's input gradient. So this class speaks of that other one: it
// maps wide images, as ChannelsLast() gives them, to narrow ones.
class Layer {
 public:
  // Stride, padding, dilation, transposed, output_padding and groups start at `options`.
  Layer(const OpCall& call, const at::Tensor& input, const at::Tensor& weight, int options)
      : weight_(Contiguous(weight)),
        transposed_(call.Bool(options + 3)),
        groups_(call.Int(options + 5)) {
    if (input.dim() != 3 && input.dim() != 4) call.Refuse("in three dimensions");
    if (input.numel() == 0 || weight.numel() == 0) call.Refuse("of empty tensors");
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
      const auto option = [&](int i) {
        const std::vector<int64_t> values = call.Ints(options + i);
        return values.at(values.size() == 1 ? 0 : dim - 2);
      };
      Window& window = dim + 1 < input.dim() ? shape_.windows.rows : shape_.windows.columns;
      window = {input.size(dim), weight.size(dim), option(0), option(1), option(2)};
      TORCH_CHECK(window.stride > 0 && window.padding >= 0 && window.dilation > 0,
                  "a stride, padding or dilation is out of range");
      if (transposed_) {
        if (option(4) >= window.stride)
          call.Refuse("with an output padding as large as the stride");
        window.inputs =
            window.InputOf(input.size(dim) - 1, 0) + window.Span() - window.padding + option(4);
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
      call.Refuse("of an image with over 2^31 values");
    }
    algorithm_ = KernelsFor(weight).AlgorithmFor(shape_);
  }

  bool transposed() const { return transposed_; }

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
    at::Tensor out = weight_.new_empty(weight_.sizes());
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
      parts.push_back(weight_.new_empty(shape));
      fill(group, Data(parts.back()));
    }
    if (groups_ == 1) return parts[0];
    shape.back() *= groups_;
    const at::Tensor all = weight_.new_empty(shape);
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

void Convolve(OpCall& call) {
  const at::Tensor& input = call.Floats(0);
  const at::Tensor& weight = call.Floats(1);
  const Layer layer(call, input, weight, 3);
  const at::Tensor bias_tensor = call.Has(2) ? call.Floats(2).contiguous() : at::Tensor();
  const int64_t channels = layer.transposed() ? weight.size(1) * call.Int(8) : weight.size(0);
  TORCH_CHECK(!call.Has(2) || bias_tensor.numel() == channels, "the bias must have ", channels,
              " values");
  const float* bias = call.Has(2) ? Data(bias_tensor) : nullptr;
  const at::Tensor x = ChannelsLast(input);
  const at::Tensor y = layer.transposed() ? layer.Widen(x) : layer.Narrow(x, bias);
  if (layer.transposed() && bias != nullptr) y.add_(bias_tensor.view(-1));
  call.Return({ChannelsFirst(y, input)});
}

void ConvolveBackward(OpCall& call) {
  const at::Tensor& input = call.Floats(1);
  const Layer layer(call, input, call.Floats(2), 4);
  const std::vector<bool> wanted = call.Bools(10);
  const at::Tensor grad = ChannelsLast(call.Floats(0));
  at::Tensor grad_input;
  at::Tensor grad_weight;
  at::Tensor grad_bias;
  if (wanted[2]) {
    grad_bias = grad.new_empty({grad.size(-1)});
    KernelsFor(grad).SumColumns(1, grad.numel() / grad.size(-1), grad.size(-1), Data(grad),
                                Data(grad_bias));
  }
  if (wanted[1]) {
    const at::Tensor x = ChannelsLast(input);
    grad_weight =
        layer.transposed() ? layer.WeightGradient(x, grad) : layer.WeightGradient(grad, x);
  }
  if (wanted[0]) {
    grad_input =
        ChannelsFirst(layer.transposed() ? layer.Narrow(grad, nullptr) : layer.Widen(grad), input);
  }
  call.Return({grad_input, grad_weight, grad_bias});
}

const bool kRegistered = RegisterOpsForAnyDevice({
    {"convolution", Convolve},
    {"convolution_backward", ConvolveBackward},
});

}  // namespace
}  // namespace verbatim::numerics

// Max and average pooling. LibTorch writes the one-dimensional forms with these.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/divide_up.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

void CheckIsBatch(const at::Tensor& images) {
  if (images.dim() != 4 || images.numel() == 0) Refuse("without a batch of images");
}

Windows WindowsOf(const at::Tensor& input, const Ints& kernel, const Ints& stride,
                  const Ints& padding, const Ints& dilation, bool ceil_mode) {
  if (ceil_mode) Refuse("with ceil_mode");
  CheckIsBatch(input);
  const auto window = [&](int dim) {
    const auto option = [&](const Ints& values, int64_t otherwise) {
      return values.empty() ? otherwise : values[std::min<size_t>(dim, values.size() - 1)];
    };
    const int64_t taps = option(kernel, 0);
    const Window w = {input.size(2 + dim), taps, option(stride, taps), option(padding, 0),
                      option(dilation, 1)};
    if (w.taps <= 0 || w.stride <= 0 || w.padding < 0 || 2 * w.padding > w.taps ||
        w.dilation <= 0 || w.dilation > w.inputs || w.Span() > w.inputs + (2 * w.padding)) {
      Refuse("with a window that does not fit");
    }
    return w;
  };
  return {window(0), window(1)};
}

std::array<at::Tensor, 2> MaxPoolOp(const Floats& input, const Ints& kernel, const Ints& stride,
                                    const Ints& padding, const Ints& dilation, bool ceil_mode) {
  const Windows windows = WindowsOf(input, kernel, stride, padding, dilation, ceil_mode);
  const at::Tensor y = input.new_empty(
      {input.size(0), windows.rows.Outputs(), windows.columns.Outputs(), input.size(1)});
  const at::Tensor chosen = y.new_empty(y.sizes(), at::kLong);
  KernelsFor(y).MaxPool(input.size(0), input.size(1), windows, Data(ChannelsLast(input)), Data(y),
                        chosen.data_ptr<int64_t>());
  return {ChannelsFirst(y, input), ChannelsFirst(chosen, input)};
}

at::Tensor MaxPoolBackwardOp(const Floats& grad, const Floats& input, const Ints& kernel,
                             const Ints& stride, const Ints& padding, const Ints& dilation,
                             bool ceil_mode, const at::Tensor& chosen) {
  const at::Tensor grad_x = input.new_empty(input.movedim(1, -1).sizes());
  KernelsFor(input).MaxPoolBackward(
      input.size(0), input.size(1), WindowsOf(input, kernel, stride, padding, dilation, ceil_mode),
      Data(ChannelsLast(grad)), ChannelsLast(chosen.to(input.device())).data_ptr<int64_t>(),
      Data(grad_x));
  return ChannelsFirst(grad_x, input);
}

Averages Unpooled(const at::Tensor& x) {
  return {x.size(0), x.size(2), x.size(3), x.size(1), {}, {}};
}

Averages FixedAverages(const at::Tensor& input, const Windows& windows, bool counts_padding,
                       Given divisor) {
  if (divisor.given) Refuse("with divisor_override");
  const auto stretches = [&](const Window& window) {
    std::vector<Stretch> all;
    for (int64_t i = 0; i < window.Outputs(); ++i) {
      const int64_t begin = std::max<int64_t>(window.InputOf(i, 0), 0);
      const int64_t end = std::min(window.InputOf(i, window.taps), window.inputs);
      all.push_back({begin, end, counts_padding ? window.taps : end - begin});
    }
    return all;
  };
  Averages averages = Unpooled(input);
  averages.rows = stretches(windows.rows);
  averages.columns = stretches(windows.columns);
  return averages;
}

Averages AdaptiveAverages(const at::Tensor& input, at::IntArrayRef outputs) {
  CheckIsBatch(input);
  const auto stretches = [](int64_t inputs, int64_t count) {
    std::vector<Stretch> all;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t begin = i * inputs / count;
      const int64_t end = DivideUp((i + 1) * inputs, count);
      all.push_back({begin, end, end - begin});
    }
    return all;
  };
  Averages averages = Unpooled(input);
  averages.rows = stretches(averages.height, outputs.at(0));
  averages.columns = stretches(averages.width, outputs.at(1));
  return averages;
}

at::Tensor Forward(const at::Tensor& input, const Averages& a) {
  const at::Tensor y =
      input.new_empty({a.batch, std::ssize(a.rows), std::ssize(a.columns), a.channels});
  KernelsFor(y).AveragePool(a, Data(ChannelsLast(input)), Data(y));
  return ChannelsFirst(y, input);
}

at::Tensor Backward(const at::Tensor& grad, const at::Tensor& input, const Averages& a) {
  const at::Tensor grad_x = input.new_empty({a.batch, a.height, a.width, a.channels});
  KernelsFor(grad_x).AveragePoolBackward(a, Data(ChannelsLast(grad)), Data(grad_x));
  return ChannelsFirst(grad_x, input);
}

at::Tensor AvgPool(const Floats& x, const Ints& kernel, const Ints& stride, const Ints& padding,
                   bool ceil_mode, bool counts_padding, Given divisor) {
  return Forward(x, FixedAverages(x, WindowsOf(x, kernel, stride, padding, {}, ceil_mode),
                                  counts_padding, divisor));
}

at::Tensor AvgPoolBackward(const Floats& grad, const Floats& x, const Ints& kernel,
                           const Ints& stride, const Ints& padding, bool ceil_mode,
                           bool counts_padding, Given divisor) {
  return Backward(grad, x,
                  FixedAverages(x, WindowsOf(x, kernel, stride, padding, {}, ceil_mode),
                                counts_padding, divisor));
}

at::Tensor AdaptivePool(const Floats& x, const Ints& outputs) {
  return Forward(x, AdaptiveAverages(x, outputs));
}
at::Tensor AdaptivePoolBackward(const Floats& grad, const Floats& x) {
  return Backward(grad, x, AdaptiveAverages(x, grad.sizes().slice(2)));
}

const bool kPoolingOps = RegisterOpsForAnyDevice({
    {"_adaptive_avg_pool2d", Typed<AdaptivePool>},
    {"_adaptive_avg_pool2d_backward", Typed<AdaptivePoolBackward>},
    {"avg_pool2d", Typed<AvgPool>},
    {"avg_pool2d_backward", Typed<AvgPoolBackward>},
    {"max_pool2d_with_indices", Typed<MaxPoolOp>},
    {"max_pool2d_with_indices_backward", Typed<MaxPoolBackwardOp>},
});

}  // namespace
}  // namespace verbatim::numerics

// Max and average pooling. LibTorch writes the one-dimensional forms with these.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/divide_up.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

const at::Tensor& Images(const OpCall& call, int argument) {
  const at::Tensor& images = call.Floats(argument);
  if (images.dim() != 4 || images.numel() == 0) call.Refuse("without a batch of images");
  return images;
}

// The arguments from `input` on are the images, the kernel, the stride, the padding, the dilation
// if the op has one, and ceil_mode.
Windows WindowsOf(const OpCall& call, int input, bool dilates) {
  if (call.Bool(input + (dilates ? 5 : 4))) call.Refuse("with ceil_mode");
  const auto window = [&](int dim) {
    const auto option = [&](int i, int64_t otherwise) {
      const std::vector<int64_t> values = call.Ints(input + i);
      return values.empty() ? otherwise : values[std::min<size_t>(dim, values.size() - 1)];
    };
    const int64_t taps = option(1, 0);
    const Window w = {Images(call, input).size(2 + dim), taps, option(2, taps), option(3, 0),
                      dilates ? option(4, 1) : 1};
    TORCH_CHECK(w.taps > 0 && w.stride > 0 && w.padding >= 0 && 2 * w.padding <= w.taps &&
                    w.dilation > 0 && w.dilation <= w.inputs &&
                    w.Span() <= w.inputs + (2 * w.padding),
                "the pooling window does not fit an input of ", Images(call, input).sizes());
    return w;
  };
  return {window(0), window(1)};
}

void MaxPoolOp(OpCall& call) {
  const Windows windows = WindowsOf(call, 0, /*dilates=*/true);
  const at::Tensor& input = call.Floats(0);
  const at::Tensor y = input.new_empty(
      {input.size(0), windows.rows.Outputs(), windows.columns.Outputs(), input.size(1)});
  const at::Tensor chosen = y.new_empty(y.sizes(), at::kLong);
  KernelsFor(y).MaxPool(input.size(0), input.size(1), windows, Data(ChannelsLast(input)), Data(y),
                        chosen.data_ptr<int64_t>());
  call.Return({ChannelsFirst(y, input), ChannelsFirst(chosen, input)});
}

void MaxPoolBackwardOp(OpCall& call) {
  const at::Tensor& input = call.Floats(1);
  const at::Tensor grad_x = input.new_empty(input.movedim(1, -1).sizes());
  KernelsFor(input).MaxPoolBackward(
      input.size(0), input.size(1), WindowsOf(call, 1, /*dilates=*/true),
      Data(ChannelsLast(call.Floats(0))),
      ChannelsLast(call.Tensor(7).to(input.device())).data_ptr<int64_t>(), Data(grad_x));
  call.Return({ChannelsFirst(grad_x, input)});
}

Averages Unpooled(const at::Tensor& x) {
  return {x.size(0), x.size(2), x.size(3), x.size(1), {}, {}};
}

Averages FixedAverages(const OpCall& call, int input) {
  if (call.Has(input + 6)) call.Refuse("with divisor_override");
  const bool counts_padding = call.Bool(input + 5);
  const auto stretches = [&](const Window& window) {
    std::vector<Stretch> all;
    for (int64_t i = 0; i < window.Outputs(); ++i) {
      const int64_t begin = std::max<int64_t>(window.InputOf(i, 0), 0);
      const int64_t end = std::min(window.InputOf(i, window.taps), window.inputs);
      all.push_back({begin, end, counts_padding ? window.taps : end - begin});
    }
    return all;
  };
  const Windows windows = WindowsOf(call, input, /*dilates=*/false);
  Averages averages = Unpooled(call.Floats(input));
  averages.rows = stretches(windows.rows);
  averages.columns = stretches(windows.columns);
  return averages;
}

Averages AdaptiveAverages(const at::Tensor& input, at::IntArrayRef outputs) {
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

void Forward(OpCall& call, const Averages& a) {
  const at::Tensor& input = call.Floats(0);
  const at::Tensor y =
      input.new_empty({a.batch, std::ssize(a.rows), std::ssize(a.columns), a.channels});
  KernelsFor(y).AveragePool(a, Data(ChannelsLast(input)), Data(y));
  call.Return({ChannelsFirst(y, input)});
}

void Backward(OpCall& call, const Averages& a) {
  const at::Tensor grad_x = call.Floats(1).new_empty({a.batch, a.height, a.width, a.channels});
  KernelsFor(grad_x).AveragePoolBackward(a, Data(ChannelsLast(call.Floats(0))), Data(grad_x));
  call.Return({ChannelsFirst(grad_x, call.Floats(1))});
}

void AvgPool(OpCall& call) { Forward(call, FixedAverages(call, 0)); }
void AvgPoolBackward(OpCall& call) { Backward(call, FixedAverages(call, 1)); }
void AdaptivePool(OpCall& call) { Forward(call, AdaptiveAverages(Images(call, 0), call.Ints(1))); }

void AdaptivePoolBackward(OpCall& call) {
  Backward(call, AdaptiveAverages(Images(call, 1), call.Floats(0).sizes().slice(2)));
}

const bool kRegistered = RegisterOpsForAnyDevice({
    {"_adaptive_avg_pool2d", AdaptivePool},
    {"_adaptive_avg_pool2d_backward", AdaptivePoolBackward},
    {"avg_pool2d", AvgPool},
    {"avg_pool2d_backward", AvgPoolBackward},
    {"max_pool2d_with_indices", MaxPoolOp},
    {"max_pool2d_with_indices_backward", MaxPoolBackwardOp},
});

}  // namespace
}  // namespace verbatim::numerics

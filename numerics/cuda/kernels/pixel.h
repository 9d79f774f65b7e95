// A thread's place in images [batch, row, column, channel], and the windows that reach it.
#ifndef VERBATIM_NUMERICS_CUDA_KERNELS_PIXEL_H_
#define VERBATIM_NUMERICS_CUDA_KERNELS_PIXEL_H_

#include "numerics/cuda/kernels/prelude.h"

namespace verbatim::numerics::cuda {

struct Pixel {
  // `index` counts values.
  VERBATIM_INLINE Pixel(int64_t index, int64_t height, int64_t width, int64_t channels)
      : image(index),
        channel(TakeDigit(image, channels)),
        x(TakeDigit(image, width)),
        y(TakeDigit(image, height)) {}

  int64_t image;
  int64_t channel;
  int64_t x;
  int64_t y;
};

// Where the output has the input's channels.
VERBATIM_INLINE Pixel OwnOutput(const ConvolutionPass& pass) {
  return {ThreadInGrid(), pass.height, pass.width, pass.shape.in_channels};
}

VERBATIM_INLINE Pixel OwnInput(const ConvolutionPass& pass) {
  const Windows& windows = pass.shape.windows;
  return {ThreadInGrid(), windows.rows.inputs, windows.columns.inputs, pass.shape.in_channels};
}

// The index of the same image and channel at this pixel of the input.
VERBATIM_INLINE int64_t InputAt(const ConvolutionPass& pass, const Pixel& own, int64_t pixel) {
  return (((own.image * pass.shape.windows.InputPixels()) + pixel) * pass.shape.in_channels) +
         own.channel;
}

// The output that reads this input by this tap, or -1.
VERBATIM_INLINE int64_t ReaderOf(const Window& window, int64_t outputs, int64_t input,
                                 int64_t tap) {
  int64_t output = input + window.padding - (tap * window.dilation);
  return output >= 0 && TakeDigit(output, window.stride) == 0 && output < outputs ? output : -1;
}

// Calls `visit(tap, output)` for the output pixels that read this input, in their order. They are
// numbered through the whole batch.
template <typename Visit>
VERBATIM_INLINE void ForEachReader(const ConvolutionPass& pass, const Pixel& input, Visit visit) {
  const Windows& windows = pass.shape.windows;
  VERBATIM_UNROLL(1)
  for (int64_t i = windows.rows.taps - 1; i >= 0; --i) {
    const int64_t y = ReaderOf(windows.rows, pass.height, input.y, i);
    if (y < 0) continue;
    VERBATIM_UNROLL(1)
    for (int64_t j = windows.columns.taps - 1; j >= 0; --j) {
      const int64_t x = ReaderOf(windows.columns, pass.width, input.x, j);
      if (x < 0) continue;
      visit((i * windows.columns.taps) + j, (((input.image * pass.height) + y) * pass.width) + x);
    }
  }
}

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_KERNELS_PIXEL_H_

// What convolutions need beside matrix products: patches, Winograd's transforms, and the whole of a
// depthwise one.
#include "numerics/cuda/kernels/pixel.h"

namespace verbatim::numerics::cuda {

// A thread for each output pixel and input channel.
VERBATIM_KERNEL(GatherPatches) {
  if (ThreadInGrid() >= a.threads) return;
  const Pixel own = OwnOutput(a);
  const Windows& windows = a.shape.windows;
  float* out = a.out + ((ThreadInGrid() - own.channel) * windows.Taps()) + own.channel;
  for (int64_t i = 0; i < windows.rows.taps; ++i) {
    for (int64_t j = 0; j < windows.columns.taps; ++j, out += a.shape.in_channels) {
      const int64_t y = windows.rows.InputOf(own.y, i);
      const int64_t x = windows.columns.InputOf(own.x, j);
      const bool inside = windows.rows.Holds(y) && windows.columns.Holds(x);
      *out = inside ? a.in[InputAt(a, own, (y * windows.columns.inputs) + x)] : 0;
    }
  }
}

VERBATIM_KERNEL(AddPatches) {
  if (ThreadInGrid() >= a.threads) return;
  const Pixel own = OwnInput(a);
  float sum = 0;
  ForEachReader(a, own, [&](int64_t tap, int64_t output) {
    const int64_t run = (output * a.shape.windows.Taps()) + tap;
    sum = Add(sum, a.in[(run * a.shape.in_channels) + own.channel]);
  });
  a.out[ThreadInGrid()] = sum;
}

VERBATIM_KERNEL(Depthwise) {
  if (ThreadInGrid() >= a.threads) return;
  const Pixel own = OwnOutput(a);
  const float* filter = a.other + (own.channel * a.shape.windows.Taps());
  float chain = 0;
  a.shape.windows.ForEachTap(own.y, own.x, [&](int64_t tap, int64_t input) {
    chain = MulAdd(a.in[InputAt(a, own, input)], filter[tap], chain);
  });
  a.out[ThreadInGrid()] = a.bias == nullptr ? chain : Add(chain, a.bias[own.channel]);
}

VERBATIM_KERNEL(DepthwiseInputGradient) {
  if (ThreadInGrid() >= a.threads) return;
  const Pixel own = OwnInput(a);
  const float* filter = a.other + (own.channel * a.shape.windows.Taps());
  float chain = 0;
  ForEachReader(a, own, [&](int64_t tap, int64_t output) {
    chain = MulAdd(a.in[(output * a.shape.in_channels) + own.channel], filter[tap], chain);
  });
  a.out[ThreadInGrid()] = chain;
}

// `in` is the input and `other` the gradient. Neighbouring threads take neighbouring channels.
VERBATIM_KERNEL(DepthwiseBands) {
  if (ThreadInGrid() >= a.threads) return;
  const Windows& windows = a.shape.windows;
  const int64_t channels = a.shape.in_channels;
  const int64_t pixels = a.height * a.width;
  const int64_t bands = DivideUp(pixels, kBandPixels);
  const Pixel own(ThreadInGrid(), bands, windows.Taps(), channels);
  const int64_t band = own.y;
  const int64_t tap = own.x;
  int64_t tap_row = tap;
  const int64_t tap_column = TakeDigit(tap_row, windows.columns.taps);
  float chain = 0;
  for (int64_t pixel = band * kBandPixels; pixel < std::min((band + 1) * kBandPixels, pixels);
       ++pixel) {
    int64_t row = pixel;
    const int64_t x = windows.columns.InputOf(TakeDigit(row, a.width), tap_column);
    const int64_t y = windows.rows.InputOf(row, tap_row);
    if (!windows.rows.Holds(y) || !windows.columns.Holds(x)) continue;
    chain = MulAdd(a.in[InputAt(a, own, (y * windows.columns.inputs) + x)],
                   a.other[(((own.image * pixels) + pixel) * channels) + own.channel], chain);
  }
  a.out[((((own.image * bands) + band) * channels + own.channel) * windows.Taps()) + tap] = chain;
}

// One channel of a 4x4 tile.
class ImageTile {
 public:
  VERBATIM_INLINE explicit ImageTile(const WinogradImages& images)
      : a_(images),
        own_(ThreadInGrid(), DivideUp(a_.height, 4), DivideUp(a_.width, 4), a_.channels) {}

  VERBATIM_INLINE bool exists() const { return ThreadInGrid() < a_.tiles * a_.channels; }
  VERBATIM_INLINE int64_t channel() const { return own_.channel; }

  // Of the pixel that lies this far from the tile's first.
  VERBATIM_INLINE bool Holds(int64_t down, int64_t right) const {
    const int64_t y = (4 * own_.y) + down;
    const int64_t x = (4 * own_.x) + right;
    return y >= 0 && y < a_.height && x >= 0 && x < a_.width;
  }
  VERBATIM_INLINE int64_t InImages(int64_t down, int64_t right) const {
    const int64_t first = (((own_.image * a_.height) + (4 * own_.y)) * a_.width) + (4 * own_.x);
    return (first * a_.channels) + own_.channel + (((down * a_.width) + right) * a_.channels);
  }
  VERBATIM_INLINE int64_t InPlanes(int64_t y, int64_t x) const {
    return (((6 * y) + x) * a_.tiles * a_.channels) + ThreadInGrid();
  }

  // The square of kSide pixels goes into the planes.
  template <size_t kSide, alone::Values<6> (*kLine)(const alone::Values<kSide>&)>
  VERBATIM_INLINE void Transform(int64_t margin) const {
    if (!exists()) return;
    alone::Transform<kSide, 6, kLine>(
        [&](int64_t y, int64_t x) {
          return Holds(y - margin, x - margin) ? a_.in[InImages(y - margin, x - margin)] : 0;
        },
        [&](int64_t y, int64_t x, float value) { a_.out[InPlanes(y, x)] = value; });
  }

 private:
  const WinogradImages& a_;
  Pixel own_;
};

VERBATIM_KERNEL(TransformInputs) { ImageTile(a).Transform<6, alone::InputLine>(1); }
VERBATIM_KERNEL(TransformGradients) { ImageTile(a).Transform<4, alone::OutputGradientLine>(0); }

VERBATIM_KERNEL(TransformOutputs) {
  const ImageTile tile(a);
  if (!tile.exists()) return;
  const float bias = a.bias == nullptr ? -0.0F : a.bias[tile.channel()];
  alone::Transform<6, 4, alone::OutputLine>(
      [&](int64_t y, int64_t x) { return a.in[tile.InPlanes(y, x)]; },
      [&](int64_t y, int64_t x, float value) {
        if (tile.Holds(y, x)) a.out[tile.InImages(y, x)] = Add(value, bias);
      });
}

VERBATIM_KERNEL(TransformFilters) {
  const int64_t filter = ThreadInGrid();
  if (filter >= a.filters) return;
  alone::Transform<3, 6, alone::WeightLine>(
      [&](int64_t y, int64_t x) {
        return a.in[(9 * filter) + (a.turned ? 8 - ((3 * y) + x) : (3 * y) + x)];
      },
      [&](int64_t y, int64_t x, float value) {
        a.out[(((6 * y) + x) * a.filters) + filter] = value;
      });
}

VERBATIM_KERNEL(TransformFiltersBack) {
  int64_t slab = ThreadInGrid();
  const int64_t filter = TakeDigit(slab, a.filters);
  if (slab >= a.slabs) return;
  const float* planes = a.in + (slab * kWinogradPoints * a.filters) + filter;
  alone::Transform<6, 3, alone::WeightGradientLine>(
      [&](int64_t y, int64_t x) { return planes[((6 * y) + x) * a.filters]; },
      [&](int64_t y, int64_t x, float value) {
        a.out[(9 * ThreadInGrid()) + (3 * y) + x] = value;
      });
}

}  // namespace verbatim::numerics::cuda

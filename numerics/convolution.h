// Convolutions of images [batch, row, column, channel] with weights [out, in, row, column]. The
// shape alone chooses the algorithm, and with it the order of operations.
#ifndef VERBATIM_NUMERICS_CONVOLUTION_H_
#define VERBATIM_NUMERICS_CONVOLUTION_H_

#include <algorithm>
#include <cstdint>

#include "numerics/window.h"

namespace verbatim::numerics {

// No extent is zero.
struct Convolution {
  int64_t batch = 0;
  int64_t in_channels = 0;
  int64_t out_channels = 0;
  Windows windows;
  // Each channel has a filter of its own: the weights are [channel, 1, row, column].
  bool depthwise = false;
};

// Parts of the order of operations of the weight's gradient: how long a chain is in a depthwise
// convolution, in Winograd's, and in one by patches, which multiplies that many pixels at once.
inline constexpr int64_t kBandPixels = 64;
inline constexpr int64_t kSlabTiles = 128;
inline constexpr int64_t kChunkPixels = 384;
constexpr int64_t SlabsOfChunks(int64_t chunks) { return std::min<int64_t>(64, (chunks + 3) / 4); }

inline constexpr int64_t kWinogradPoints = 36;

// Then the image is its own matrix of patches.
constexpr bool IsPointwise(const Windows& windows) {
  const auto plain = [](const Window& w) { return w.taps == 1 && w.stride == 1 && w.padding == 0; };
  return plain(windows.rows) && plain(windows.columns);
}

bool TakesWinograd(const Convolution& shape);

struct ConvolutionAlgorithm {
  // `bias` may be null.
  void (*forward)(const Convolution& shape, const float* x, const float* weight, const float* bias,
                  float* y);
  void (*input_gradient)(const Convolution& shape, const float* grad, const float* weight,
                         float* grad_x);
  void (*weight_gradient)(const Convolution& shape, const float* grad, const float* x,
                          float* grad_weight);
};

ConvolutionAlgorithm AlgorithmFor(const Convolution& shape);

// Those that it chooses from.
ConvolutionAlgorithm DepthwiseConvolution();
ConvolutionAlgorithm WinogradConvolution();  // 3x3, stride 1, padding 1.
ConvolutionAlgorithm PatchConvolution();     // Any but depthwise.

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_CONVOLUTION_H_

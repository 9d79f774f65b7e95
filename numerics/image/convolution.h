// Convolutions of images [batch, row, column, channel] with weights [out, in, row, column]. The
// shape alone chooses the algorithm, and with it the order of operations.
#ifndef VERBATIM_NUMERICS_IMAGE_CONVOLUTION_H_
#define VERBATIM_NUMERICS_IMAGE_CONVOLUTION_H_

#include <cstdint>

#include "numerics/image/window.h"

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

#endif  // VERBATIM_NUMERICS_IMAGE_CONVOLUTION_H_

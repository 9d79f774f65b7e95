// What convolutional networks are made of.
#ifndef VERBATIM_MODELS_CONV_NORM_H_
#define VERBATIM_MODELS_CONV_NORM_H_

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>

#include <cstdint>
#include <memory>
#include <string>

#include "models/network.h"
#include "numerics/torch/fused_batch_norm.h"

namespace verbatim {

// A batch's images as [batch, channel, row, column]. Their memory stays channels-last, which is
// what the kernels work in.
inline at::Tensor ImagesOf(const Batch& batch) { return batch.at("images").permute({0, 3, 1, 2}); }

// Global average pooling, to [batch, channel].
inline at::Tensor MeanOverPixels(const at::Tensor& x) {
  return x.permute({0, 2, 3, 1}).sum({1, 2}) / (x.size(2) * x.size(3));
}

enum class Activation : uint8_t { kNone, kRelu, kRelu6 };

// A convolution, a batch norm and an activation.
class ConvNorm : public torch::nn::Module {
 public:
  struct Options {
    int64_t in = 0;
    int64_t out = 0;
    torch::ExpandingArray<2> kernel = 1;  // Padded by (kernel - 1) / 2.
    int64_t stride = 1;
    bool depthwise = false;
    bool bias = false;
    Activation activation = Activation::kRelu;
  };

  explicit ConvNorm(const Options& options);

  // `residual`, if there is one, is added before the activation.
  at::Tensor Forward(const at::Tensor& x, const at::Tensor& residual = {});

 private:
  torch::nn::Conv2d conv_;
  torch::nn::BatchNorm2d norm_;
  numerics::Bounds bounds_ = numerics::kUnbounded;
};

inline std::shared_ptr<ConvNorm> AddConvNorm(torch::nn::Module& owner, const std::string& name,
                                             const ConvNorm::Options& options) {
  return owner.register_module(name, std::make_shared<ConvNorm>(options));
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_CONV_NORM_H_

// MobileNetV2 (Sandler et al., 2018), in its form for small images.
#include <torch/nn/init.h>
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "models/conv_norm.h"
#include "models/families/mobilenet_v2.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/layer_list.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

class InvertedResidual : public nn::Module {
 public:
  InvertedResidual(int64_t in, int64_t out, int64_t expansion, int64_t stride)
      : keeps_shape_(in == out && stride == 1) {
    const int64_t wide = in * expansion;
    if (expansion > 1)
      expand_ =
          AddConvNorm(*this, "expand", {.in = in, .out = wide, .activation = Activation::kRelu6});
    depthwise_ = AddConvNorm(*this, "depthwise",
                             {.in = wide,
                              .out = wide,
                              .kernel = 3,
                              .stride = stride,
                              .depthwise = true,
                              .activation = Activation::kRelu6});
    project_ =
        AddConvNorm(*this, "project", {.in = wide, .out = out, .activation = Activation::kNone});
  }

  at::Tensor Forward(const at::Tensor& x) {
    return project_->Forward(depthwise_->Forward(expand_ ? expand_->Forward(x) : x),
                             keeps_shape_ ? x : at::Tensor());
  }

 private:
  bool keeps_shape_;
  std::shared_ptr<ConvNorm> expand_;
  std::shared_ptr<ConvNorm> depthwise_;
  std::shared_ptr<ConvNorm> project_;
};

class MobileNetwork : public Classifier {
 public:
  MobileNetwork(const MobileNetV2& config, const DataShape& data) : dropout_(config.dropout()) {
    int64_t width = config.stem_width();
    stem_ = AddConvNorm(
        *this, "stem",
        {.in = data.channels, .out = width, .kernel = 3, .activation = Activation::kRelu6});
    units_ = AddLayer<LayerList<InvertedResidual>>(*this, "units");
    for (const MobileNetV2::Stage& stage : config.stage()) {
      for (int unit = 0; unit < stage.units(); ++unit) {
        units_->Add(width, stage.width(), stage.expansion(), unit == 0 ? stage.stride() : 1);
        width = stage.width();
      }
    }
    last_ = AddConvNorm(
        *this, "last", {.in = width, .out = config.head_width(), .activation = Activation::kRelu6});
    head_ = register_module("head", nn::Linear(config.head_width(), data.classes));
    for (const at::Tensor& parameter : parameters()) {
      if (parameter.dim() == 4) nn::init::kaiming_normal_(parameter, 0, torch::kFanOut);
    }
    nn::init::normal_(head_->weight, 0, 0.01);
    nn::init::zeros_(head_->bias);
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    const at::Tensor x = last_->Forward(units_->Forward(stem_->Forward(ImagesOf(batch))));
    return head_(at::dropout(MeanOverPixels(x), dropout_, is_training()));
  }

  double dropout_;
  std::shared_ptr<ConvNorm> stem_;
  std::shared_ptr<LayerList<InvertedResidual>> units_;
  std::shared_ptr<ConvNorm> last_;
  nn::Linear head_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  if (data.channels == 0 || data.classes == 0)
    return BadInput("model.mobilenet_v2 needs images with classes");
  return std::make_shared<MobileNetwork>(model.GetExtension(mobilenet_v2), data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.mobilenet_v2", {Create});

}  // namespace
}  // namespace verbatim

// ShuffleNetV2 (Ma et al., 2018), in its form for small images. Every convolution has a bias.
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/conv_norm.h"
#include "models/families/shufflenet_v2.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/layer_list.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

ConvNorm::Options Pointwise(int64_t in, int64_t out) {
  return {.in = in, .out = out, .bias = true};
}

ConvNorm::Options Depthwise(int64_t width, int64_t stride) {
  return {.in = width,
          .out = width,
          .kernel = 3,
          .stride = stride,
          .depthwise = true,
          .bias = true,
          .activation = Activation::kNone};
}

// Two branches, whose channels it interleaves. At stride 2 both take the whole input. Otherwise
// each takes half, and the left one changes nothing.
class Unit : public nn::Module {
 public:
  Unit(int64_t in, int64_t out, int64_t stride)
      : splits_(stride == 1),
        left_(AddLayer<LayerList<ConvNorm>>(*this, "left")),
        right_(AddLayer<LayerList<ConvNorm>>(*this, "right")) {
    const int64_t width = splits_ ? in / 2 : in;
    if (!splits_) {
      left_->Add(Depthwise(width, stride));
      left_->Add(Pointwise(width, out / 2));
    }
    right_->Add(Pointwise(width, width));
    right_->Add(Depthwise(width, stride));
    right_->Add(Pointwise(width, out / 2));
  }

  at::Tensor Forward(const at::Tensor& x) {
    const std::vector<at::Tensor> inputs = splits_ ? x.chunk(2, 1) : std::vector{x, x};
    const at::Tensor left = left_->Forward(inputs[0]).movedim(1, -1);
    const at::Tensor right =
        right_->Forward(inputs[1].contiguous(at::MemoryFormat::ChannelsLast)).movedim(1, -1);
    return at::stack({left, right}, -1).flatten(-2).movedim(-1, 1);
  }

 private:
  bool splits_;
  std::shared_ptr<LayerList<ConvNorm>> left_;
  std::shared_ptr<LayerList<ConvNorm>> right_;
};

class ShuffleNetwork : public Classifier {
 public:
  ShuffleNetwork(const ShuffleNetV2& config, const DataShape& data) {
    int64_t width = config.stem_width();
    stem_ = AddConvNorm(*this, "stem",
                        {.in = data.channels,
                         .out = width,
                         .kernel = 3,
                         .bias = true,
                         .activation = Activation::kNone});
    units_ = AddLayer<LayerList<Unit>>(*this, "units");
    for (const ShuffleNetV2::Stage& stage : config.stage()) {
      units_->Add(width, stage.width(), 2);
      width = stage.width();
      for (int unit = 0; unit < stage.units(); ++unit) units_->Add(width, width, 1);
    }
    last_ = AddConvNorm(*this, "last", Pointwise(width, config.head_width()));
    head_ = register_module("head", nn::Linear(config.head_width(), data.classes));
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    return head_(MeanOverPixels(last_->Forward(units_->Forward(stem_->Forward(ImagesOf(batch))))));
  }

  std::shared_ptr<ConvNorm> stem_;
  std::shared_ptr<LayerList<Unit>> units_;
  std::shared_ptr<ConvNorm> last_;
  nn::Linear head_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const ShuffleNetV2& config = model.GetExtension(shufflenet_v2);
  if (data.channels == 0 || data.classes == 0)
    return BadInput("model.shufflenet_v2 needs images with classes");
  for (const ShuffleNetV2::Stage& stage : config.stage()) {
    if (stage.width() % 2 != 0)
      return BadInput("model.shufflenet_v2.stage.width is ", stage.width(), " but must be even");
  }
  return std::make_shared<ShuffleNetwork>(config, data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.shufflenet_v2", {Create});

}  // namespace
}  // namespace verbatim

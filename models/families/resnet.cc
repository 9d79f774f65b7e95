// ResNet (He et al., 2016) with basic blocks, in its form for small images.
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "models/conv_norm.h"
#include "models/families/resnet.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/layer_list.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

class Block : public nn::Module {
 public:
  Block(int64_t in, int64_t out, int64_t stride)
      : first_(AddConvNorm(*this, "first", {.in = in, .out = out, .kernel = 3, .stride = stride})),
        second_(AddConvNorm(*this, "second", {.in = out, .out = out, .kernel = 3})) {
    if (in == out && stride == 1) return;
    shortcut_ =
        AddConvNorm(*this, "shortcut",
                    {.in = in, .out = out, .stride = stride, .activation = Activation::kNone});
  }

  at::Tensor Forward(const at::Tensor& x) {
    const at::Tensor residual = shortcut_ ? shortcut_->Forward(x) : x;
    return second_->Forward(first_->Forward(x), residual);
  }

 private:
  std::shared_ptr<ConvNorm> first_;
  std::shared_ptr<ConvNorm> second_;
  std::shared_ptr<ConvNorm> shortcut_;
};

class ResNetNetwork : public Classifier {
 public:
  ResNetNetwork(const ResNet& config, const DataShape& data) {
    int64_t width = config.width(0);
    stem_ = AddConvNorm(*this, "stem", {.in = data.channels, .out = width, .kernel = 3});
    blocks_ = AddLayer<LayerList<Block>>(*this, "blocks");
    for (int stage = 0; stage < config.width_size(); ++stage) {
      for (int block = 0; block < config.blocks(); ++block) {
        blocks_->Add(width, config.width(stage), stage > 0 && block == 0 ? 2 : 1);
        width = config.width(stage);
      }
    }
    head_ = register_module("head", nn::Linear(width, data.classes));
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    return head_(MeanOverPixels(blocks_->Forward(stem_->Forward(ImagesOf(batch)))));
  }

  std::shared_ptr<ConvNorm> stem_;
  std::shared_ptr<LayerList<Block>> blocks_;
  nn::Linear head_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  if (data.channels == 0 || data.classes == 0)
    return BadInput("model.resnet needs images with classes");
  return std::make_shared<ResNetNetwork>(model.GetExtension(resnet), data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.resnet", {Create});

}  // namespace
}  // namespace verbatim

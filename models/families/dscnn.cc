// DS-CNN (Zhang et al., 2017): a strided convolution, then depthwise-separable blocks.
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "models/conv_norm.h"
#include "models/families/dscnn.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/layer_list.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

class Separable : public nn::Module {
 public:
  Separable(int64_t in, int64_t out, int64_t stride)
      : depthwise_(
            AddConvNorm(*this, "depthwise",
                        {.in = in, .out = in, .kernel = 3, .stride = stride, .depthwise = true})),
        pointwise_(AddConvNorm(*this, "pointwise", {.in = in, .out = out})) {}

  at::Tensor Forward(const at::Tensor& x) { return pointwise_->Forward(depthwise_->Forward(x)); }

 private:
  std::shared_ptr<ConvNorm> depthwise_;
  std::shared_ptr<ConvNorm> pointwise_;
};

class DscnnNetwork : public Classifier {
 public:
  DscnnNetwork(const Dscnn& config, const DataShape& data) {
    int64_t width = config.stem_width();
    stem_ = AddConvNorm(*this, "stem",
                        {.in = data.channels,
                         .out = width,
                         .kernel = {config.stem_rows(), config.stem_columns()},
                         .stride = 2});
    blocks_ = AddLayer<LayerList<Separable>>(*this, "blocks");
    for (const Dscnn::Block& block : config.block()) {
      blocks_->Add(width, block.width(), block.stride());
      width = block.width();
    }
    head_ = register_module("head", nn::Linear(width, data.classes));
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    return head_(MeanOverPixels(blocks_->Forward(stem_->Forward(ImagesOf(batch)))));
  }

  std::shared_ptr<ConvNorm> stem_;
  std::shared_ptr<LayerList<Separable>> blocks_;
  nn::Linear head_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  if (data.channels == 0 || data.classes == 0)
    return BadInput("model.dscnn needs images with classes");
  if (data.height < 2 || data.width < 2) return BadInput("model.dscnn needs images of 2x2 or more");
  return std::make_shared<DscnnNetwork>(model.GetExtension(dscnn), data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.dscnn", {Create});

}  // namespace
}  // namespace verbatim

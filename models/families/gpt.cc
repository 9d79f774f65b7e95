// GPT (Radford et al., 2019): a decoder-only transformer with pre-norm blocks.
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>

#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "models/families/gpt.pb.h"
#include "models/layers/gpt_block.h"
#include "models/layers/landmarks.h"
#include "models/layers/language_model.h"
#include "models/layers/layer_list.h"
#include "models/layers/self_attention.h"
#include "models/layers/sinusoids.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

BlockOptions OptionsOf(const Gpt& config) {
  return {.width = config.width(),
          .heads = config.heads(),
          .bias = config.bias(),
          .dropout = config.dropout(),
          .matrix_std = config.matrix_std(),
          .layers = config.layers(),
          .landmark_block = config.landmark_block()};
}

class GptNetwork : public LanguageModel {
 public:
  GptNetwork(const Gpt& config, int64_t vocabulary)
      : dropout_(config.dropout()),
        landmark_block_(config.landmark_block()),
        landmark_(vocabulary - 1),
        tokens_(register_module("tokens", nn::Embedding(vocabulary, config.width()))) {
    if (config.rotary()) {
      sinusoids_ = Sinusoids(config.positions(), config.width() / config.heads() / 2);
    } else {
      positions_ = register_module("positions", nn::Embedding(config.positions(), config.width()));
    }
    final_norm_ = AddLayer<StreamNorm>(*this, "final_norm", OptionsOf(config));
    nn::init::normal_(tokens_->weight, 0, config.embedding_std());
    if (positions_) nn::init::normal_(positions_->weight, 0, config.embedding_std());
    blocks_ = AddLayer<LayerList<GptBlock>>(*this, "blocks");
    for (int i = 0; i < config.layers(); ++i) blocks_->Add(OptionsOf(config));
  }

  at::Tensor NextTokenScores(const at::Tensor& tokens) override {
    const at::Tensor x =
        landmark_block_ == 0
            ? Stream(tokens)
            : RemoveLandmarks(Stream(InsertLandmarks(tokens, landmark_block_, landmark_)),
                              landmark_block_);
    return at::linear(final_norm_->Forward(x), tokens_->weight);  // The head is the token table.
  }

 private:
  at::Tensor Stream(const at::Tensor& tokens) {
    at::Tensor x = tokens_(tokens);
    if (positions_) x = x + positions_(at::arange(tokens.size(1), tokens.options()));
    return blocks_->Forward(at::dropout(x, dropout_, is_training()), sinusoids_);
  }

  double dropout_;
  int64_t landmark_block_;
  int64_t landmark_;
  nn::Embedding tokens_;
  nn::Embedding positions_ = nullptr;  // Either this or the next.
  at::Tensor sinusoids_;
  std::shared_ptr<StreamNorm> final_norm_;
  std::shared_ptr<LayerList<GptBlock>> blocks_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Gpt& config = model.GetExtension(gpt);
  VERBATIM_RETURN_IF_ERROR(CheckTransformer("model.gpt", config, data));
  if (config.rotary() && config.width() / config.heads() % 2 != 0) {
    return BadInput(
        "model.gpt.rotary turns pairs of features, so model.gpt.width must be a multiple of twice "
        "model.gpt.heads");
  }
  if (config.landmark_block() > 0) {
    const int64_t needed = data.context + ((data.context - 1) / config.landmark_block());
    if (config.positions() < needed) {
      return BadInput("model.gpt.positions is ", config.positions(), " but the data's context ",
                      "with its landmarks takes ", needed);
    }
  }
  return std::make_shared<GptNetwork>(config, data.vocabulary);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.gpt", {Create});

}  // namespace
}  // namespace verbatim

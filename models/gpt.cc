// GPT (Radford et al., 2019): a decoder-only transformer with pre-norm blocks.
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/gpt.pb.h"
#include "models/language_model.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

nn::LayerNorm Norm(int64_t width) { return nn::LayerNorm(nn::LayerNormOptions({width})); }

// Layers draw their initial weights in the order of their declarations.
class Block : public nn::Module {
 public:
  explicit Block(const Gpt& config)
      : heads_(config.heads()),
        dropout_(config.dropout()),
        width_(config.width()),
        attention_norm_(register_module("attention_norm", Norm(width_))),
        qkv_(register_module("qkv", nn::Linear(width_, 3 * width_))),
        attention_out_(register_module("attention_out", nn::Linear(width_, width_))),
        mlp_norm_(register_module("mlp_norm", Norm(width_))),
        mlp_in_(register_module("mlp_in", nn::Linear(width_, 4 * width_))),
        mlp_out_(register_module("mlp_out", nn::Linear(4 * width_, width_))) {}

  at::Tensor Forward(at::Tensor x) {
    x = x + at::dropout(Attention(attention_norm_(x)), dropout_, is_training());
    return x + at::dropout(mlp_out_(at::gelu(mlp_in_(mlp_norm_(x)))), dropout_, is_training());
  }

 private:
  at::Tensor Attention(const at::Tensor& x) {
    std::vector<at::Tensor> qkv = qkv_(x).split(width_, -1);
    for (at::Tensor& part : qkv) part = part.unflatten(-1, {heads_, -1}).transpose(1, 2);
    const at::Tensor mixed = at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], {},
                                                              /*dropout_p=*/0, /*is_causal=*/true);
    return attention_out_(mixed.transpose(1, 2).flatten(2));
  }

  int64_t heads_;
  double dropout_;
  int64_t width_;
  nn::LayerNorm attention_norm_;
  nn::Linear qkv_;
  nn::Linear attention_out_;
  nn::LayerNorm mlp_norm_;
  nn::Linear mlp_in_;
  nn::Linear mlp_out_;
};

class GptNetwork : public LanguageModel {
 public:
  GptNetwork(const Gpt& config, int64_t vocabulary)
      : dropout_(config.dropout()),
        tokens_(register_module("tokens", nn::Embedding(vocabulary, config.width()))),
        positions_(register_module("positions", nn::Embedding(config.positions(), config.width()))),
        final_norm_(register_module("final_norm", Norm(config.width()))) {
    nn::init::normal_(tokens_->weight, 0, config.embedding_std());
    nn::init::normal_(positions_->weight, 0, config.embedding_std());
    const auto list = register_module("blocks", std::make_shared<nn::Module>());
    for (int i = 0; i < config.layers(); ++i) {
      blocks_.push_back(list->register_module(absl::StrCat(i), std::make_shared<Block>(config)));
    }
  }

  at::Tensor NextTokenScores(const at::Tensor& tokens) override {
    at::Tensor x = tokens_(tokens) + positions_(at::arange(tokens.size(1), tokens.options()));
    x = at::dropout(x, dropout_, is_training());
    for (const auto& block : blocks_) x = block->Forward(x);
    return at::linear(final_norm_(x), tokens_->weight);  // The head is the token table.
  }

 private:
  double dropout_;
  nn::Embedding tokens_;
  nn::Embedding positions_;
  nn::LayerNorm final_norm_;
  std::vector<std::shared_ptr<Block>> blocks_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Gpt& config = model.GetExtension(gpt);
  if (data.vocabulary == 0) return BadInput("model.gpt needs data that is made of tokens");
  if (config.width() % config.heads() != 0) {
    return BadInput("model.gpt.heads is ", config.heads(), " but must divide model.gpt.width, ",
                    config.width());
  }
  if (config.positions() < data.context) {
    return BadInput("model.gpt.positions is ", config.positions(),
                    " but must be at least the data's context, ", data.context);
  }
  return std::make_shared<GptNetwork>(config, data.vocabulary);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.gpt", {Create});

}  // namespace
}  // namespace verbatim

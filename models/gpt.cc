// GPT (Radford et al., 2019): a decoder-only transformer with pre-norm blocks.
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>

#include <cmath>
#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "models/gpt.pb.h"
#include "models/language_model.h"
#include "models/layer_list.h"
#include "models/self_attention.h"
#include "models/sinusoids.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

// LibTorch's layer norm cannot leave out the bias alone.
class Norm : public nn::Module {
 public:
  explicit Norm(const Gpt& config)
      : weight_(register_parameter("weight", at::ones({config.width()}))) {
    if (config.bias()) bias_ = register_parameter("bias", at::zeros({config.width()}));
  }

  at::Tensor Forward(const at::Tensor& x) {
    return at::layer_norm(x, weight_.sizes(), weight_, bias_);
  }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

// Its sizes count in the model's widths. `joins_stream` marks a block's two output projections.
nn::Linear Projection(const Gpt& config, int64_t in, int64_t out, bool joins_stream) {
  nn::Linear layer(
      nn::LinearOptions(in * config.width(), out * config.width()).bias(config.bias()));
  if (config.matrix_std() > 0) {
    nn::init::normal_(layer->weight, 0,
                      config.matrix_std() / (joins_stream ? std::sqrt(2 * config.layers()) : 1));
    if (config.bias()) nn::init::zeros_(layer->bias);
  }
  return layer;
}

// Layers draw their initial weights in the order of their declarations.
class Block : public nn::Module {
 public:
  explicit Block(const Gpt& config)
      : heads_(config.heads()),
        dropout_(config.dropout()),
        attention_norm_(AddLayer<Norm>(*this, "attention_norm", config)),
        qkv_(register_module("qkv", Projection(config, 1, 3, false))),
        attention_out_(register_module("attention_out", Projection(config, 1, 1, true))),
        mlp_norm_(AddLayer<Norm>(*this, "mlp_norm", config)),
        mlp_in_(register_module("mlp_in", Projection(config, 1, 4, false))),
        mlp_out_(register_module("mlp_out", Projection(config, 4, 1, true))) {}

  at::Tensor Forward(at::Tensor x, const at::Tensor& sinusoids) {
    const at::Tensor mixed = CausalAttention(qkv_(attention_norm_->Forward(x)), heads_, sinusoids);
    x = x + at::dropout(attention_out_(mixed), dropout_, is_training());
    return x +
           at::dropout(mlp_out_(at::gelu(mlp_in_(mlp_norm_->Forward(x)))), dropout_, is_training());
  }

 private:
  int64_t heads_;
  double dropout_;
  std::shared_ptr<Norm> attention_norm_;
  nn::Linear qkv_;
  nn::Linear attention_out_;
  std::shared_ptr<Norm> mlp_norm_;
  nn::Linear mlp_in_;
  nn::Linear mlp_out_;
};

class GptNetwork : public LanguageModel {
 public:
  GptNetwork(const Gpt& config, int64_t vocabulary)
      : dropout_(config.dropout()),
        tokens_(register_module("tokens", nn::Embedding(vocabulary, config.width()))) {
    if (config.rotary()) {
      sinusoids_ = Sinusoids(config.positions(), config.width() / config.heads() / 2);
    } else {
      positions_ = register_module("positions", nn::Embedding(config.positions(), config.width()));
    }
    final_norm_ = AddLayer<Norm>(*this, "final_norm", config);
    nn::init::normal_(tokens_->weight, 0, config.embedding_std());
    if (positions_) nn::init::normal_(positions_->weight, 0, config.embedding_std());
    blocks_ = AddLayer<LayerList<Block>>(*this, "blocks");
    for (int i = 0; i < config.layers(); ++i) blocks_->Add(config);
  }

  at::Tensor NextTokenScores(const at::Tensor& tokens) override {
    at::Tensor x = tokens_(tokens);
    if (positions_) x = x + positions_(at::arange(tokens.size(1), tokens.options()));
    x = blocks_->Forward(at::dropout(x, dropout_, is_training()), sinusoids_);
    return at::linear(final_norm_->Forward(x), tokens_->weight);  // The head is the token table.
  }

 private:
  double dropout_;
  nn::Embedding tokens_;
  nn::Embedding positions_ = nullptr;  // Either this or the next.
  at::Tensor sinusoids_;
  std::shared_ptr<Norm> final_norm_;
  std::shared_ptr<LayerList<Block>> blocks_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Gpt& config = model.GetExtension(gpt);
  VERBATIM_RETURN_IF_ERROR(CheckTransformer("model.gpt", config, data));
  if (config.rotary() && config.width() / config.heads() % 2 != 0) {
    return BadInput(
        "model.gpt.rotary turns pairs of features, so model.gpt.width must be a multiple of twice "
        "model.gpt.heads");
  }
  return std::make_shared<GptNetwork>(config, data.vocabulary);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.gpt", {Create});

}  // namespace
}  // namespace verbatim

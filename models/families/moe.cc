// A causal transformer with sparsely gated mixtures of experts (Shazeer et al., 2017).
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/normalization.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/dense.h"
#include "models/families/moe.pb.h"
#include "models/layers/language_model.h"
#include "models/layers/layer_list.h"
#include "models/layers/self_attention.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

Dense Matrix(int64_t in, int64_t out) { return Dense(nn::LinearOptions(in, out).bias(false)); }

nn::LayerNorm Norm(const Moe& config) {
  return nn::LayerNorm(nn::LayerNormOptions({config.width()}));
}

class Expert : public nn::Module {
 public:
  explicit Expert(const Moe& config)
      : in_(register_module("in", Matrix(config.width(), config.expert_width()))),
        out_(register_module("out", Matrix(config.expert_width(), config.width()))) {}

  at::Tensor Forward(const at::Tensor& x) { return out_(at::silu(in_(x))); }

 private:
  Dense in_;
  Dense out_;
};

class Mixture : public nn::Module {
 public:
  explicit Mixture(const Moe& config)
      : chosen_(config.experts_per_token()),
        gate_(register_module("gate", Matrix(config.width(), config.experts()))),
        experts_(AddLayer<LayerList<Expert>>(*this, "experts")) {
    for (int i = 0; i < config.experts(); ++i) experts_->Add(config);
  }

  // Of x [token, width]. A softmax over all experts, rescaled to the chosen, is one over those.
  at::Tensor Forward(const at::Tensor& x) {
    const auto [scores, experts] = gate_(x).topk(chosen_);
    // Sorted by expert, each one's tokens lie together.
    const at::Tensor order = experts.flatten().argsort(/*stable=*/true, 0, false);
    const at::Tensor loads = experts.flatten().cpu().bincount({}, experts_->size());
    std::vector<at::Tensor> parts =
        x.index_select(0, order.floor_divide(chosen_))
            .split_with_sizes({loads.data_ptr<int64_t>(), static_cast<size_t>(loads.numel())});
    for (int64_t i = 0; i < experts_->size(); ++i) parts[i] = (*experts_)[i].Forward(parts[i]);
    const at::Tensor answers =
        at::cat(parts).index_select(0, order.argsort()).unflatten(0, {-1, chosen_});
    return (answers * scores.softmax(1).unsqueeze(2)).sum(1);
  }

 private:
  int64_t chosen_;
  Dense gate_;
  std::shared_ptr<LayerList<Expert>> experts_;
};

class Block : public nn::Module {
 public:
  explicit Block(const Moe& config)
      : heads_(config.heads()),
        attention_norm_(register_module("attention_norm", Norm(config))),
        qkv_(register_module("qkv", Dense(config.width(), 3 * config.width()))),
        attention_out_(register_module("attention_out", Dense(config.width(), config.width()))),
        mixture_norm_(register_module("mixture_norm", Norm(config))),
        mixture_(AddLayer<Mixture>(*this, "mixture", config)) {
    InitializeAttention(qkv_, attention_out_);
  }

  at::Tensor Forward(at::Tensor x) {
    x = x +
        attention_out_(JoinHeads(CausalAttention(SplitHeads(qkv_(attention_norm_(x)), heads_))));
    return x + mixture_->Forward(mixture_norm_(x).flatten(0, 1)).view_as(x);
  }

 private:
  int64_t heads_;
  nn::LayerNorm attention_norm_;
  Dense qkv_;
  Dense attention_out_;
  nn::LayerNorm mixture_norm_;
  std::shared_ptr<Mixture> mixture_;
};

class MoeNetwork : public LanguageModel {
 public:
  MoeNetwork(const Moe& config, int64_t vocabulary)
      : tokens_(register_module("tokens", nn::Embedding(vocabulary, config.width()))),
        positions_(register_module("positions", nn::Embedding(config.positions(), config.width()))),
        blocks_(AddLayer<LayerList<Block>>(*this, "blocks")),
        final_norm_(register_module("final_norm", Norm(config))),
        head_(register_module("head", Matrix(config.width(), vocabulary))) {
    nn::init::normal_(tokens_->weight, 0, config.embedding_std());
    nn::init::normal_(positions_->weight, 0, config.embedding_std());
    for (int i = 0; i < config.layers(); ++i) blocks_->Add(config);
  }

  at::Tensor NextTokenScores(const at::Tensor& tokens) override {
    const at::Tensor x = tokens_(tokens) + positions_(at::arange(tokens.size(1), tokens.options()));
    return head_(final_norm_(blocks_->Forward(x)));
  }

 private:
  nn::Embedding tokens_;
  nn::Embedding positions_;
  std::shared_ptr<LayerList<Block>> blocks_;
  nn::LayerNorm final_norm_;
  Dense head_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Moe& config = model.GetExtension(moe);
  VERBATIM_RETURN_IF_ERROR(CheckTransformer("model.moe", config, data));
  if (config.experts_per_token() > config.experts()) {
    return BadInput("model.moe.experts_per_token is ", config.experts_per_token(),
                    " but there are only ", config.experts(), " experts");
  }
  return std::make_shared<MoeNetwork>(config, data.vocabulary);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.moe", {Create});

}  // namespace
}  // namespace verbatim

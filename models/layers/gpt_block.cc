#include "models/layers/gpt_block.h"

#include <torch/nn/init.h>

#include <cmath>

#include "models/layers/landmarks.h"
#include "models/layers/layer_list.h"
#include "models/layers/self_attention.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

// Its sizes count in the model's widths. `joins_stream` marks a block's two output projections.
Dense Projection(const BlockOptions& options, int64_t in, int64_t out, bool joins_stream) {
  Dense layer(nn::LinearOptions(in * options.width, out * options.width).bias(options.bias));
  if (options.matrix_std > 0) {
    nn::init::normal_(layer->weight, 0,
                      options.matrix_std / (joins_stream ? std::sqrt(2 * options.layers) : 1));
    if (options.bias) nn::init::zeros_(layer->bias);
  }
  return layer;
}

}  // namespace

StreamNorm::StreamNorm(const BlockOptions& options)
    : weight_(register_parameter("weight", at::ones({options.width}))) {
  if (options.bias) bias_ = register_parameter("bias", at::zeros({options.width}));
}

at::Tensor StreamNorm::Forward(const at::Tensor& x) {
  return at::layer_norm(x, weight_.sizes(), weight_, bias_);
}

GptBlock::GptBlock(const BlockOptions& options)
    : options_(options),
      attention_norm_(AddLayer<StreamNorm>(*this, "attention_norm", options)),
      qkv_(register_module("qkv", Projection(options, 1, 3, false))),
      attention_out_(register_module("attention_out", Projection(options, 1, 1, true))),
      mlp_norm_(AddLayer<StreamNorm>(*this, "mlp_norm", options)),
      mlp_in_(register_module("mlp_in", Projection(options, 1, 4, false))),
      mlp_out_(register_module("mlp_out", Projection(options, 4, 1, true))) {
  if (options.starts_as_multi_head_attention) InitializeAttention(qkv_, attention_out_);
}

at::Tensor GptBlock::Forward(at::Tensor x, const at::Tensor& sinusoids) {
  const auto drop = [&](const at::Tensor& y) {
    return at::dropout(y, options_.dropout, is_training());
  };
  const auto qkv = SplitHeads(qkv_(attention_norm_->Forward(x)), options_.heads, sinusoids);
  const at::Tensor mixed = options_.landmark_block > 0
                               ? LandmarkAttention(qkv, options_.landmark_block)
                               : CausalAttention(qkv);
  x = x + drop(attention_out_(JoinHeads(mixed)));
  return x + drop(mlp_out_(at::gelu(mlp_in_(mlp_norm_->Forward(x)))));
}

}  // namespace verbatim

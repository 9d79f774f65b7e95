// The pre-norm block of a causal transformer.
#ifndef VERBATIM_MODELS_LAYERS_GPT_BLOCK_H_
#define VERBATIM_MODELS_LAYERS_GPT_BLOCK_H_

#include <torch/nn/module.h>

#include <cstdint>
#include <memory>
#include "models/dense.h"

namespace verbatim {

struct BlockOptions {
  int64_t width = 0;
  int64_t heads = 0;
  bool bias = true;
  double dropout = 0;
  // The fields of model.gpt.
  double matrix_std = 0;
  int64_t layers = 1;
  int64_t landmark_block = 0;
  bool starts_as_multi_head_attention = false;
};

// LibTorch's layer norm cannot leave out the bias alone.
class StreamNorm : public torch::nn::Module {
 public:
  explicit StreamNorm(const BlockOptions& options);
  at::Tensor Forward(const at::Tensor& x);

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

class GptBlock : public torch::nn::Module {
 public:
  explicit GptBlock(const BlockOptions& options);
  // With `sinusoids`, positions are rotary.
  at::Tensor Forward(at::Tensor x, const at::Tensor& sinusoids = {});

 private:
  BlockOptions options_;
  // Layers draw their initial weights in this order.
  std::shared_ptr<StreamNorm> attention_norm_;
  Dense qkv_;
  Dense attention_out_;
  std::shared_ptr<StreamNorm> mlp_norm_;
  Dense mlp_in_;
  Dense mlp_out_;
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_GPT_BLOCK_H_

#ifndef VERBATIM_MODELS_LAYERS_SELF_ATTENTION_H_
#define VERBATIM_MODELS_LAYERS_SELF_ATTENTION_H_

#include <torch/nn/init.h>
#include <torch/nn/modules/linear.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "data/dataset.h"

namespace verbatim {

// Turns each pair of neighbouring features of x [batch, position, head, feature] by its angle in
// `sinusoids`, as Sinusoids() gives them.
inline at::Tensor Rotate(const at::Tensor& x, const at::Tensor& sinusoids) {
  const std::vector<at::Tensor> turn =
      sinusoids.narrow(1, 0, x.size(1)).unsqueeze(2).to(x.dtype()).unbind(0);
  const std::vector<at::Tensor> pair = x.unflatten(-1, {-1, 2}).unbind(-1);
  const at::Tensor first = pair[0].contiguous();
  const at::Tensor second = pair[1].contiguous();
  return at::stack({(first * turn[0]) - (second * turn[1]), (first * turn[1]) + (second * turn[0])},
                   -1)
      .flatten(-2);
}

// Queries, keys and values, each [batch, head, position, feature], from `projected` [batch,
// position, 3 width], which has them side by side. With `sinusoids`, positions are rotary (Su et
// al., 2021).
inline std::array<at::Tensor, 3> SplitHeads(const at::Tensor& projected, int64_t heads,
                                            const at::Tensor& sinusoids = {}) {
  const std::vector<at::Tensor> parts = projected.chunk(3, -1);
  std::array<at::Tensor, 3> qkv;
  for (int i = 0; i < 3; ++i) {
    const at::Tensor part = parts[i].unflatten(-1, {heads, -1});
    qkv[i] = (i < 2 && sinusoids.defined() ? Rotate(part, sinusoids) : part).transpose(1, 2);
  }
  return qkv;
}

inline at::Tensor JoinHeads(const at::Tensor& x) { return x.transpose(1, 2).flatten(2); }

inline at::Tensor CausalAttention(const std::array<at::Tensor, 3>& qkv) {
  return at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], {}, /*dropout_p=*/0,
                                          /*is_causal=*/true);
}

// As PyTorch's multi-head attention starts.
inline void InitializeAttention(torch::nn::Linear& qkv, torch::nn::Linear& out) {
  torch::nn::init::xavier_uniform_(qkv->weight);
  torch::nn::init::zeros_(qkv->bias);
  torch::nn::init::zeros_(out->bias);
}

template <typename Config>
absl::Status CheckHeads(std::string_view field, const Config& config) {
  if (config.width() % config.heads() == 0) return absl::OkStatus();
  return BadInput(field, ".heads is ", config.heads(), " but must divide ", field, ".width, ",
                  config.width());
}

// `field` is the config's place in the spec.
template <typename Config>
absl::Status CheckTransformer(std::string_view field, const Config& config, const DataShape& data) {
  if (data.vocabulary == 0) return BadInput(field, " needs data that is made of tokens");
  VERBATIM_RETURN_IF_ERROR(CheckHeads(field, config));
  if (config.positions() < data.context) {
    return BadInput(field, ".positions is ", config.positions(),
                    " but must be at least the data's context, ", data.context);
  }
  return absl::OkStatus();
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_SELF_ATTENTION_H_

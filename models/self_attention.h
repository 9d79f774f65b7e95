#ifndef VERBATIM_MODELS_SELF_ATTENTION_H_
#define VERBATIM_MODELS_SELF_ATTENTION_H_

#include <torch/nn/modules/linear.h>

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

// Causal attention of `projected` [batch, position, 3 width]: queries, keys and values side by
// side. With `sinusoids`, positions are rotary (Su et al., 2021).
inline at::Tensor CausalAttention(const at::Tensor& projected, int64_t heads,
                                  const at::Tensor& sinusoids = {}) {
  std::vector<at::Tensor> qkv = projected.chunk(3, -1);
  for (int i = 0; i < 3; ++i) {
    const at::Tensor part = qkv[i].unflatten(-1, {heads, -1});
    qkv[i] = (i < 2 && sinusoids.defined() ? Rotate(part, sinusoids) : part).transpose(1, 2);
  }
  return at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], {}, /*dropout_p=*/0,
                                          /*is_causal=*/true)
      .transpose(1, 2)
      .flatten(2);
}

// `field` is the config's place in the spec.
template <typename Config>
absl::Status CheckTransformer(std::string_view field, const Config& config, const DataShape& data) {
  if (data.vocabulary == 0) return BadInput(field, " needs data that is made of tokens");
  if (config.width() % config.heads() != 0) {
    return BadInput(field, ".heads is ", config.heads(), " but must divide ", field, ".width, ",
                    config.width());
  }
  if (config.positions() < data.context) {
    return BadInput(field, ".positions is ", config.positions(),
                    " but must be at least the data's context, ", data.context);
  }
  return absl::OkStatus();
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_SELF_ATTENTION_H_

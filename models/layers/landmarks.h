// Landmark attention (Mohtashami and Jaggi, 2023). A landmark closes each block of tokens, and a
// query reaches an earlier block only by as much as it attends to that block's landmark.
#ifndef VERBATIM_MODELS_LAYERS_LANDMARKS_H_
#define VERBATIM_MODELS_LAYERS_LANDMARKS_H_

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace verbatim {

// Each takes [batch, position, ...].
inline at::Tensor InsertLandmarks(const at::Tensor& tokens, int64_t block, int64_t landmark) {
  std::vector<at::Tensor> parts;
  for (const at::Tensor& part : tokens.split(block, 1)) {
    // The last block needs none, as no query comes after it.
    if (!parts.empty()) parts.push_back(tokens.new_full({tokens.size(0), 1}, landmark));
    parts.push_back(part);
  }
  return at::cat(parts, 1);
}

inline at::Tensor RemoveLandmarks(const at::Tensor& x, int64_t block) {
  std::vector<at::Tensor> parts = x.split(block + 1, 1);
  for (at::Tensor& part : parts) part = part.slice(1, 0, block);
  return at::cat(parts, 1);
}

// Queries, keys and values are [batch, head, position, feature], with a landmark after each `block`
// positions.
//
// The definition weights an earlier token by its softmax within its block times its landmark's
// share of an outer softmax. That is one softmax in which the token's score is its log-softmax
// within the block plus the landmark's score, since a block's terms then add up to its landmark's.
inline at::Tensor LandmarkAttention(const std::array<at::Tensor, 3>& qkv, int64_t block) {
  const double scale = 1 / std::sqrt(static_cast<double>(qkv[0].size(3)));
  const std::vector<at::Tensor> queries = (qkv[0] * scale).split(block + 1, 2);
  const std::vector<at::Tensor> keys = qkv[1].split(block + 1, 2);
  const std::vector<at::Tensor> values = qkv[2].split(block + 1, 2);
  std::vector<at::Tensor> token_keys;
  std::vector<at::Tensor> token_values;
  std::vector<at::Tensor> landmark_keys;
  std::vector<at::Tensor> mixed;
  for (size_t own = 0; own < queries.size(); ++own) {
    const auto scores_of = [&](const at::Tensor& some) { return queries[own].matmul(some.mT()); };
    const at::Tensor own_keys = keys[own].slice(2, 0, block);
    const at::Tensor later =
        at::ones({queries[own].size(2), own_keys.size(2)}, own_keys.options().dtype(at::kBool))
            .triu(1);
    at::Tensor scores =
        scores_of(own_keys).masked_fill(later, -std::numeric_limits<double>::infinity());
    if (own > 0) {
      const at::Tensor within =
          scores_of(at::cat(token_keys, 2)).unflatten(3, {-1, block}).log_softmax(4);
      const at::Tensor gates = scores_of(at::cat(landmark_keys, 2)).unsqueeze(4);
      scores = at::cat({(within + gates).flatten(3), scores}, 3);
    }
    token_keys.push_back(own_keys);
    token_values.push_back(values[own].slice(2, 0, block));
    landmark_keys.push_back(keys[own].slice(2, block));
    mixed.push_back(scores.softmax(3).matmul(at::cat(token_values, 2)));
  }
  return at::cat(mixed, 2);
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_LANDMARKS_H_

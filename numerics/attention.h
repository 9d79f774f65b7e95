// Scaled dot-product attention, fused: the weights of a few queries at a time are computed, used
// and dropped, and the backward pass computes them again.
#ifndef VERBATIM_NUMERICS_ATTENTION_H_
#define VERBATIM_NUMERICS_ATTENTION_H_

#include <cstdint>

namespace verbatim::numerics {

// An array [batch, head, position, feature] whose features are contiguous.
struct Heads {
  float* data;
  int64_t batch_stride;
  int64_t head_stride;
  int64_t position_stride;
};

// Part of the order of operations: the gradients of keys and values add up block by block.
inline constexpr int64_t kQueriesInBlock = 48;

struct Attention {
  // How many keys a query sees.
  constexpr int64_t Visible(int64_t position) const {
    return causal && position < keys ? position + 1 : keys;
  }
  // Heads are counted over the whole batch.
  constexpr float* Start(Heads array, int64_t head) const {
    return array.data + (head / heads * array.batch_stride) + (head % heads * array.head_stride);
  }

  int64_t batch;
  int64_t heads;
  int64_t queries;
  int64_t keys;  // At least one.
  int64_t features;
  Heads query;
  Heads key;
  Heads value;
  float scale;
  bool causal;  // Query i sees keys 0 to i.

  // The rest is for the host alone.

  // If it has data, [batch, head, query, key] of it is added to the scaled scores. A query whose
  // scores are then all -infinity gets zeros.
  Heads mask = {};
  // The chance that a weight is dropped, below 1. The weights that stay are those of FillBernoulli
  // over [batch, head, query, key], as with dropout as an op of its own.
  double dropout = 0;
  uint64_t random_key = 0;
  uint64_t random_item = 0;
};

void Attend(const Attention& attention, Heads out);

void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                    Heads grad_value);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_ATTENTION_H_

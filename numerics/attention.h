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

struct Attention {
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
};

void Attend(const Attention& attention, Heads out);

void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                    Heads grad_value);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_ATTENTION_H_

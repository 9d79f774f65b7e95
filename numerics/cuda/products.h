// Matrix products and attention on the GPU: which kernels run, in which tiles.
#ifndef VERBATIM_NUMERICS_CUDA_PRODUCTS_H_
#define VERBATIM_NUMERICS_CUDA_PRODUCTS_H_

#include <cstdint>

#include "numerics/attention.h"
#include "numerics/matrix.h"

namespace verbatim::numerics::cuda {

// It changes the speed and never the bits. All but the first are for checking just that.
enum class TileSize : uint8_t { kFastest, kLarge, kMedium, kSmall };

void Multiply(const Product& first, const ProductBatch& batch = {},
              TileSize size = TileSize::kFastest);

// With chains of `block_length`, which are shared evenly among `slabs` outputs that lie
// `slab_stride` apart. It needs k > 0.
void MultiplyInSlabs(const Product& first, const ProductBatch& batch, int64_t block_length,
                     int64_t slabs, int64_t slab_stride);

void Attend(const Attention& attention, Heads out);
void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                    Heads grad_value);

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_PRODUCTS_H_

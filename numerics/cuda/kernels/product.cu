// Matrix products, in tiles of three sizes.
#include "numerics/cuda/kernels/product_tile.h"

namespace verbatim::numerics::cuda {

template <const Tiling& kTiling>
VERBATIM_INLINE void MultiplyInTiles(const Products& all) {
  // Blocks that run together cover a band of this many rows of tiles, and so share both operands.
  constexpr int64_t kBand = 16;
  constexpr int64_t kRows = kTiling.rows;
  constexpr int64_t kColumns = kTiling.columns;
  const int64_t down = DivideUp(all.first.m, kRows);
  const int64_t across = DivideUp(all.first.n, kColumns);
  int64_t item = blockIdx.x;
  int64_t band = TakeDigit(item, down * across);
  const int64_t slab = TakeDigit(item, all.slabs);
  int64_t column = TakeDigit(band, kBand * across);
  const int64_t row =
      (band * kBand) + TakeDigit(column, std::min(int64_t{kBand}, down - (band * kBand)));

  TileJob job = {From(all.batch.Item(all.first, item), row * kRows, column * kColumns), 0,
                 all.block_length};
  if (all.slabs > 1) {
    const int64_t blocks = DivideUp(all.first.k, all.block_length);
    job.begin = blocks * slab / all.slabs * all.block_length;
    job.product.k = std::min(all.first.k, blocks * (slab + 1) / all.slabs * all.block_length);
    job.product.out += slab * all.slab_stride;
  }
  if (all.first.k == 0) job.start = 0;
  Tile<kTiling>::Multiply(job);
}

VERBATIM_KERNEL(MultiplyLarge) { MultiplyInTiles<kLargeTiles>(a); }
VERBATIM_KERNEL(MultiplyMedium) { MultiplyInTiles<kMediumTiles>(a); }
VERBATIM_KERNEL(MultiplySmall) { MultiplyInTiles<kSmallTiles>(a); }

VERBATIM_KERNEL(AddChains) {
  const Product& p = a.product;
  int64_t row = ThreadInGrid();
  const int64_t column = TakeDigit(row, p.n);
  if (row >= p.m) return;
  float& out = p.out[(row * p.out_stride) + column];
  float sum = p.accumulate ? out : -0.0F;
  VERBATIM_UNROLL(4)
  for (int64_t i = 0; i < a.blocks; ++i) sum = Add(sum, a.chains[(i * p.m * p.n) + ThreadInGrid()]);
  out = p.bias == nullptr ? sum : Add(sum, p.bias[column]);
}

}  // namespace verbatim::numerics::cuda

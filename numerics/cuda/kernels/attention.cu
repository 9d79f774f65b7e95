// Attention, as products and softmaxes over tables of all queries and keys. The order is that of
// attention.cc, which takes 48 queries at a time.
#include "numerics/cuda/kernels/product_tile.h"

namespace verbatim::numerics::cuda {

// The keys that the last query of this one's block sees.
VERBATIM_INLINE int64_t KeysOfBlock(const Attention& attention, int64_t query) {
  const int64_t end = ((query / kQueriesInBlock) + 1) * kQueriesInBlock;
  return attention.Visible(std::min(end, attention.queries) - 1);
}

VERBATIM_KERNEL(MultiplyHeads) {
  const Attention& attention = a.attention;
  int64_t head = blockIdx.x;
  const int64_t column = TakeDigit(head, a.Across()) * kMediumTiles.columns;
  const int64_t row = TakeDigit(head, a.Down()) * a.TileRows();
  float* table = a.table + (head * attention.queries * a.pitch);
  float* by_query = attention.Start(a.by_query, a.first_head + head);
  float* by_key = attention.Start(a.by_key, a.first_head + head);
  const MatrixView weights = {table, a.pitch, 1};
  const MatrixView queries = {by_query, a.by_query.position_stride, 1};
  const MatrixView keys = {by_key, a.by_key.position_stride, 1};

  TileJob job = {};
  if (a.product == AttentionProduct::kCompare) {
    if (column >= attention.Visible(row + a.TileRows() - 1)) return;
    job.product = {attention.queries,
                   attention.keys,
                   attention.features,
                   queries,
                   keys.Transposed(),
                   table,
                   a.pitch};
  } else if (a.product == AttentionProduct::kGather) {
    job.product = {std::min(row + kQueriesInBlock, attention.queries),
                   attention.features,
                   KeysOfBlock(attention, row),
                   weights,
                   keys,
                   by_query,
                   queries.row_stride};
  } else {
    job.product = {
        attention.keys, attention.features, attention.queries, weights.Transposed(), queries,
        by_key,         keys.row_stride};
    // Earlier blocks see none of these keys. Later ones that miss some add chains of zeros to
    // theirs, which changes no sum that started at 0.
    job.begin = attention.causal ? row / kQueriesInBlock * kQueriesInBlock : 0;
    job.start = 0;
  }
  job.block_length = a.product == AttentionProduct::kScatter
                         ? kQueriesInBlock
                         : BlockLength(std::max<int64_t>(job.product.k, 1));
  job.product = From(job.product, row, column);
  Tile<kMediumTiles>::Multiply(job);
}

VERBATIM_KERNEL(WeighKeys) {
  const Attention& attention = a.attention;
  int64_t head = lanes::Row();
  const int64_t query = TakeDigit(head, attention.queries);
  if (head >= a.heads) return;
  const int64_t at = lanes::Row() * a.pitch;
  const int64_t visible = attention.Visible(query);
  float* row = a.table + at;
  if (a.weights == nullptr) {
    lanes::Softmax(visible, attention.scale, row, row);
  } else {
    lanes::SoftmaxBackward(visible, attention.scale, row, a.weights + at, row);
  }
  // As far as any tile reads.
  const int64_t end = ((query / kQueriesInBlock) + 1) * kQueriesInBlock + kMediumTiles.rows;
  lanes::ForEach(std::min(end, attention.keys) - visible,
                 [&](auto place) { place.Store(0, row + visible); });
}

}  // namespace verbatim::numerics::cuda

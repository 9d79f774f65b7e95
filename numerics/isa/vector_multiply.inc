// The matrix product in vectors; part of vector.cc.
//
// A tile of outputs stays in registers while one block of k passes, so each output is the
// reference's chain. For a block, b is copied into strips one tile wide, which stay in the L2
// cache, unless it is that narrow already or is read only once or twice. The rows of a are read in
// place if k is their contiguous direction, and are otherwise copied as the tiles run.

constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 2 * kWidth;
static_assert(kPanelColumns % kTileColumns == 0);

#include "numerics/isa/vector_packing.inc"

struct Tile {
  int64_t k;
  MatrixView a;
  const float* strip;  // k rows of kTileColumns.
  int64_t strip_stride;
  float* out;
  int64_t out_stride;
  int64_t columns;
  const float* bias;  // Null before the last block.
  bool add_to_out;
  RowCopy next_rows;  // This tile's share of them.
};

template <typename At>
HWY_INLINE void Finish(const Tile& tile, At at, V chain, float* out) {
  if (tile.add_to_out) chain = Add(at.Load(out), chain);
  if (tile.bias != nullptr) chain = Add(chain, at.Load(tile.bias));
  at.Store(chain, out);
}

HWY_NOINLINE void FinishNarrowRow(const Tile& tile, V left, V right, float* out) {
  if (tile.columns < kWidth) {
    Finish(tile, PartVector{0, static_cast<size_t>(tile.columns)}, left, out);
    return;
  }
  Finish(tile, WholeVector{0}, left, out);
  if (tile.columns == kWidth) return;
  Finish(tile, PartVector{kWidth, static_cast<size_t>(tile.columns - kWidth)}, right, out);
}

// A tile of at most kWidth columns has no right half. With kCopies, its own rows are copied ones.
template <int kRows, bool kWide, bool kCopies = false>
HWY_NOINLINE void MultiplyTile(const Tile& tile) {
  std::array<V, kRows> left;
  std::array<V, kRows> right;
#pragma GCC unroll 6
  for (int row = 0; row < kRows; ++row) {
    left[row] = right[row] = Splat(0);
    __builtin_prefetch(tile.out + (row * tile.out_stride));
    __builtin_prefetch(tile.out + (row * tile.out_stride) + kTileColumns - 1);
  }
  const float* a = tile.a.data;
  const int64_t row_stride = kCopies ? 1 : tile.a.row_stride;
  const int64_t step = kCopies ? kTileRows : tile.a.column_stride;
  const float* b = tile.strip;
  const int64_t strip_stride = tile.strip_stride;
  const auto term = [&]() __attribute__((always_inline)) {
    const V b_left = hn::LoadU(kTag, b);
    const V b_right = hn::LoadU(kTag, kWide ? b + kWidth : b);
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      const V factor = Splat(a[row * row_stride]);
      left[row] = MulAdd(factor, b_left, left[row]);
      if (kWide) right[row] = MulAdd(factor, b_right, right[row]);
    }
    b += strip_stride;
    a += step;
  };
  int64_t terms = tile.k;
  if constexpr (kCopies) {
    for (RowCopy next = tile.next_rows; next.terms > 0; --next.terms, terms -= kTermsPerCopy) {
      next.CopyTerm();
#pragma GCC unroll 6
      for (int64_t i = 0; i < kTermsPerCopy; ++i) term();
    }
  }
#pragma GCC unroll 4
  for (; terms > 0; --terms) term();
  const Tile copy = tile;  // Stores to the output cannot change a copy.
  if (copy.columns == (kWide ? kTileColumns : kWidth)) {
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      Finish(copy, WholeVector{0}, left[row], copy.out + (row * copy.out_stride));
      if (kWide) Finish(copy, WholeVector{kWidth}, right[row], copy.out + (row * copy.out_stride));
    }
  } else {
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      FinishNarrowRow(tile, left[row], right[row], copy.out + (row * copy.out_stride));
    }
  }
}

template <bool kWide>
constexpr std::array<void (*)(const Tile&), kTileRows> kTileByRows = {
    MultiplyTile<1, kWide>, MultiplyTile<2, kWide>, MultiplyTile<3, kWide>,
    MultiplyTile<4, kWide>, MultiplyTile<5, kWide>, MultiplyTile<6, kWide>};

// One block of k for all rows. `tile` has what all its tiles share.
void MultiplyBlock(const Product& p, Tile tile, const float* bias, float* scratch) {
  const bool copy_strips =
      p.b.column_stride != 1 || p.n % kWidth != 0 || (p.b.row_stride > 32 && p.m > 2 * kTileRows);
  float* const strips = scratch;
  if (copy_strips) CopyStrips(p.b, tile.k, p.n, strips);
  tile.strip_stride = copy_strips ? kTileColumns : p.b.row_stride;
  const int64_t tiles_across = (p.n + kTileColumns - 1) / kTileColumns;
  std::optional<CopiedRows> copied;
  if (CopiedRows::Pay(p)) copied.emplace(p, tile.k, scratch + (kLongestBlock * kPanelColumns));
  for (int64_t row = 0; row < p.m; row += kTileRows) {
    tile.a = copied ? copied->From(row) : p.a.From(row, 0);
    const int64_t rows = std::min(kTileRows, p.m - row);
    // Between them, this row's tiles ask for the next one's part of a.
    int64_t ahead = row + rows;
    const int64_t last = p.a.column_stride == 1 ? std::min(p.m, ahead + kTileRows) : 0;
    for (int64_t column = 0; column < p.n; column += kTileColumns) {
      for (int64_t i = 0; i < kTileRows && ahead < last; i += tiles_across) {
        Prefetch(p.a.At(ahead++, 0), tile.k);
      }
      tile.strip = copy_strips ? strips + (column * tile.k) : p.b.At(0, column);
      tile.out = p.out + (row * p.out_stride) + column;
      tile.columns = std::min(kTileColumns, p.n - column);
      tile.bias = bias == nullptr ? nullptr : bias + column;
      if (copied && rows == kTileRows && tile.columns > kWidth) {
        tile.next_rows = copied->TakeShare();
        MultiplyTile<kTileRows, true, true>(tile);
      } else {
        (tile.columns > kWidth ? kTileByRows<true> : kTileByRows<false>)[rows - 1](tile);
      }
    }
  }
}

void Multiply(const Product& p) {
  thread_local const FloatBuffer scratch =
      AllocateFloats((kLongestBlock * kPanelColumns) + CopiedRows::kFloats);
  const int64_t block = BlockLength(p.k);
  for (int64_t first = 0; first < p.k; first += block) {
    Product part = p;
    part.a = p.a.From(0, first);
    part.b = p.b.From(first, 0);
    Tile tile = {};
    tile.k = std::min(block, p.k - first);
    tile.out_stride = p.out_stride;
    tile.add_to_out = first > 0 || p.accumulate;
    MultiplyBlock(part, tile, first + block >= p.k ? p.bias : nullptr, scratch.get());
  }
}

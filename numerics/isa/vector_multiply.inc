// The matrix product in vectors; part of vector.cc.
//
// A tile of outputs stays in registers while one block of k passes, so each output is the
// reference's chain. For a block, b is copied into strips one tile wide, which stay in the L2
// cache, unless it is that narrow already or is read only once or twice. The rows of a are read in
// place if k is their contiguous direction, and are copied otherwise.

constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 2 * kWidth;
constexpr int64_t kCopiedRows = 8 * kTileRows;
static_assert(kPanelColumns % kTileColumns == 0);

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
};

template <typename At>
HWY_INLINE void Finish(const Tile& tile, At at, V chain, float* out) {
  if (tile.add_to_out) chain = Add(at.Load(out), chain);
  if (tile.bias != nullptr) chain = Add(chain, at.Load(tile.bias));
  at.Store(chain, out);
}

HWY_NOINLINE void FinishNarrowRow(const Tile& tile, V left, V right, float* out) {
  const auto columns = static_cast<size_t>(tile.columns);
  Finish(tile, PartVector{0, columns}, left, out);
  if (tile.columns > kWidth) Finish(tile, PartVector{kWidth, columns - kWidth}, right, out);
}

template <int kRows>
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
  const int64_t row_stride = tile.a.row_stride;
  const int64_t step = tile.a.column_stride;
  const float* b = tile.strip;
  const int64_t strip_stride = tile.strip_stride;
#pragma GCC unroll 2
  for (int64_t terms = tile.k; terms > 0; --terms, b += strip_stride, a += step) {
    const V b_left = hn::LoadU(kTag, b);
    const V b_right = hn::LoadU(kTag, b + kWidth);
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      const V factor = Splat(a[row * row_stride]);
      left[row] = MulAdd(factor, b_left, left[row]);
      right[row] = MulAdd(factor, b_right, right[row]);
    }
  }
  const Tile copy = tile;  // Stores to the output cannot change a copy.
  if (copy.columns == kTileColumns) {
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      Finish(copy, WholeVector{0}, left[row], copy.out + (row * copy.out_stride));
      Finish(copy, WholeVector{kWidth}, right[row], copy.out + (row * copy.out_stride));
    }
  } else {
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      FinishNarrowRow(tile, left[row], right[row], copy.out + (row * copy.out_stride));
    }
  }
}

constexpr std::array<void (*)(const Tile&), kTileRows> kTileByRows = {
    MultiplyTile<1>, MultiplyTile<2>, MultiplyTile<3>,
    MultiplyTile<4>, MultiplyTile<5>, MultiplyTile<6>};

// Asks for `count` contiguous floats. Rows far apart defeat the processor's own prefetching.
HWY_INLINE void Prefetch(const float* first, int64_t count) {
  for (int64_t i = 0; i < count; i += 16) __builtin_prefetch(first + i);
}
constexpr int64_t kPrefetchRows = 6;

// Copies b[k, n] into strips of k rows of kTileColumns, padded with zeros.
void CopyStrips(MatrixView b, int64_t k, int64_t n, float* strips) {
  int64_t first = 0;
  if (b.column_stride == 1) {
    first = n - (n % kTileColumns);
    for (int64_t i = 0; i < k; ++i) {
      Prefetch(b.At(std::min(i + kPrefetchRows, k - 1), 0), n);
      for (int64_t column = 0; column < first; column += kTileColumns) {
        float* to = strips + (column * k) + (i * kTileColumns);
        hn::Store(hn::LoadU(kTag, b.At(i, column)), kTag, to);
        hn::Store(hn::LoadU(kTag, b.At(i, column + kWidth)), kTag, to + kWidth);
      }
    }
  }
  if (n % kTileColumns != 0) {
    std::fill_n(strips + ((n - (n % kTileColumns)) * k), k * kTileColumns, 0.0F);
  }
  for (int64_t column = first; column < n; ++column) {
    const int64_t place = column % kTileColumns;
    float* to = strips + ((column - place) * k) + place;
    const float* from = b.At(0, column);
#pragma GCC unroll 4
    for (int64_t i = 0; i < k; ++i) to[i * kTileColumns] = from[i * b.row_stride];
  }
}

// Copies a[m, k] into groups of k times kTileRows, one for each tile's rows.
void CopyRows(MatrixView a, int64_t m, int64_t k, float* groups) {
  for (int64_t i = 0; i < k; ++i) {
    int64_t row = 0;
    if (a.row_stride == 1) {
      Prefetch(a.At(0, std::min(i + kPrefetchRows, k - 1)), m + 15);
      for (; row + kTileRows <= m; row += kTileRows) {
        __builtin_memcpy(groups + (row * k) + (i * kTileRows), a.At(row, i),
                         kTileRows * sizeof(float));
      }
    }
    for (; row < m; ++row) {
      const int64_t place = row % kTileRows;
      groups[((row - place) * k) + (i * kTileRows) + place] = *a.At(row, i);
    }
  }
}

void Multiply(const Product& p) {
  thread_local const FloatBuffer scratch =
      AllocateFloats(kLongestBlock * (kPanelColumns + kCopiedRows));
  float* const strips = scratch.get();
  float* const groups = strips + (kLongestBlock * kPanelColumns);
  const bool copy_rows = p.a.column_stride != 1 && p.n > 4 * kTileColumns;
  const bool copy_strips = p.b.column_stride != 1 || p.n % kTileColumns != 0 ||
                           (p.b.row_stride > 32 && p.m > 2 * kTileRows);

  const int64_t block = BlockLength(p.k);
  for (int64_t first = 0; first < p.k; first += block) {
    Tile tile = {};
    tile.k = std::min(block, p.k - first);
    tile.out_stride = p.out_stride;
    tile.add_to_out = first > 0 || p.accumulate;
    const bool add_bias = p.bias != nullptr && first + block >= p.k;
    tile.strip_stride = copy_strips ? kTileColumns : p.b.row_stride;
    if (copy_strips) CopyStrips(p.b.From(first, 0), tile.k, p.n, strips);
    for (int64_t row = 0; row < p.m; row += kTileRows) {
      tile.a = p.a.From(row, first);
      if (copy_rows) {
        if (row % kCopiedRows == 0) {
          CopyRows(tile.a, std::min(kCopiedRows, p.m - row), tile.k, groups);
        }
        tile.a = {groups + ((row % kCopiedRows) * tile.k), 1, kTileRows};
      }
      for (int64_t column = 0; column < p.n; column += kTileColumns) {
        // Each tile asks for half a row of the next tiles' part of a.
        const int64_t half = column / kTileColumns;
        const int64_t ahead = row + kTileRows + (half / 2);
        if (p.a.column_stride == 1 && half < 2 * kTileRows && ahead < p.m) {
          Prefetch(p.a.At(ahead, first + ((half % 2) * (tile.k / 2))), tile.k / 2);
        }
        tile.strip = copy_strips ? strips + (column * tile.k) : p.b.At(first, column);
        tile.out = p.out + (row * p.out_stride) + column;
        tile.columns = std::min(kTileColumns, p.n - column);
        tile.bias = add_bias ? p.bias + column : nullptr;
        kTileByRows[std::min(kTileRows, p.m - row) - 1](tile);
      }
    }
  }
}

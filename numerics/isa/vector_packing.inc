// Copying a product's operands into the order in which its tiles read them; part of
// vector_multiply.inc.

// Asks for `count` contiguous floats. Rows far apart defeat the processor's own prefetching.
HWY_INLINE void Prefetch(const float* first, int64_t count) {
  for (int64_t i = 0; i < count; i += 16) __builtin_prefetch(first + i);
}
constexpr int64_t kPrefetchRows = 6;

// Four columns of b, whose rows are neighbours in memory, as four of a strip.
HWY_INLINE void TransposeColumns(MatrixView b, int64_t k, float* to) {
  using Four = float __attribute__((vector_size(16), aligned(4), may_alias));
  int64_t i = 0;
  for (; i + 4 <= k; i += 4, to += 4 * kTileColumns) {
    const auto column = [&](int64_t j) {
      return *reinterpret_cast<const Four*>(b.data + i + (j * b.column_stride));
    };
    const auto row = [&](int64_t j) -> Four& {
      return *reinterpret_cast<Four*>(to + (j * kTileColumns));
    };
    const Four low_left = __builtin_shufflevector(column(0), column(1), 0, 4, 1, 5);
    const Four low_right = __builtin_shufflevector(column(2), column(3), 0, 4, 1, 5);
    const Four high_left = __builtin_shufflevector(column(0), column(1), 2, 6, 3, 7);
    const Four high_right = __builtin_shufflevector(column(2), column(3), 2, 6, 3, 7);
    row(0) = __builtin_shufflevector(low_left, low_right, 0, 1, 4, 5);
    row(1) = __builtin_shufflevector(low_left, low_right, 2, 3, 6, 7);
    row(2) = __builtin_shufflevector(high_left, high_right, 0, 1, 4, 5);
    row(3) = __builtin_shufflevector(high_left, high_right, 2, 3, 6, 7);
  }
  for (; i < k; ++i, to += kTileColumns) {
    for (int64_t j = 0; j < 4; ++j) to[j] = *b.At(i, j);
  }
}

// Copies b[k, n] into strips of k rows of kTileColumns, padded with zeros.
void CopyStrips(MatrixView b, int64_t k, int64_t n, float* strips) {
  const int64_t whole = n - (n % kTileColumns);
  if (b.column_stride == 1) {
    for (int64_t i = 0; i < k; ++i) {
      Prefetch(b.At(std::min(i + kPrefetchRows, k - 1), 0), n);
      float* to = strips + (i * kTileColumns);
      for (int64_t column = 0; column < whole; column += kTileColumns, to += k * kTileColumns) {
        hn::Store(hn::LoadU(kTag, b.At(i, column)), kTag, to);
        hn::Store(hn::LoadU(kTag, b.At(i, column + kWidth)), kTag, to + kWidth);
      }
      for (int64_t column = whole; column < n; column += kWidth, to += kWidth) {
        hn::Store(hn::LoadN(kTag, b.At(i, column), n - column), kTag, to);
      }
    }
    return;
  }
  if (whole < n) std::fill_n(strips + (whole * k), k * kTileColumns, 0.0F);
  for (int64_t column = 0; column < n;) {
    const int64_t place = column % kTileColumns;
    float* to = strips + ((column - place) * k) + place;
    if (b.row_stride == 1 && column + 4 <= n) {
      TransposeColumns(b.From(0, column), k, to);
      column += 4;
    } else {
      for (int64_t i = 0; i < k; ++i) to[i * kTileColumns] = *b.At(i, column);
      ++column;
    }
  }
}

// Copies a[m, k] into groups of k times kTileRows, one for each tile's rows. While the tiles of one
// band of rows run, the next band is copied a little at a time, so that nothing waits for memory.
class RowCopier {
 public:
  static constexpr int64_t kGroups = 8;
  static constexpr int64_t kBand = kGroups * kTileRows;
  static constexpr int64_t kGroupFloats = (kLongestBlock * kTileRows) + 16;
  static constexpr int64_t kFloats = 2 * kGroups * kGroupFloats;

  RowCopier(MatrixView a, int64_t m, int64_t k, int64_t tiles_across, float* scratch)
      : a_(a), m_(m), k_(k), share_(1 + ((k - 1) / (kGroups * tiles_across))), scratch_(scratch) {}

  // For rows in rising order.
  MatrixView RowsFrom(int64_t row) {
    if (row == band_) {
      Copy(k_);
      band_ += kBand;
      done_ = 0;
    }
    return {GroupOf(row), 1, kTileRows};
  }

  void CopySome() { Copy(std::min(k_, done_ + share_)); }

 private:
  float* GroupOf(int64_t row) const {
    return scratch_ + (row / kTileRows % (2 * kGroups) * kGroupFloats);
  }

  void Copy(int64_t end) {
    if (band_ >= m_) return;
    const int64_t rows = std::min(kBand, m_ - band_);
    float* const groups = GroupOf(band_);
    for (int64_t i = std::exchange(done_, end); i < end; ++i) {
      const float* from = a_.At(band_, i);
      float* to = groups + (i * kTileRows);
      int64_t row = 0;
      if (a_.row_stride == 1) {
        Prefetch(a_.At(band_, std::min(i + std::max(share_, kPrefetchRows), k_ - 1)), rows + 15);
        // Eight floats are one move. The next term overwrites the last two.
        for (; row < rows && band_ + row + 8 <= m_; row += kTileRows, to += kGroupFloats) {
          __builtin_memcpy(to, from + row, 8 * sizeof(float));
        }
      }
      for (; row < rows; row += kTileRows, to += kGroupFloats) {
        for (int64_t j = 0; j < std::min(kTileRows, rows - row); ++j)
          to[j] = from[(row + j) * a_.row_stride];
      }
    }
  }

  MatrixView a_;
  int64_t m_;
  int64_t k_;
  int64_t share_;  // The terms that are copied beside one tile.
  float* scratch_;
  int64_t band_ = 0;  // The first row of the band that is being copied.
  int64_t done_ = 0;  // Its terms so far.
};

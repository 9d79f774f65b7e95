// The geometry of a window that slides over images [batch, row, column, channel].
#ifndef VERBATIM_NUMERICS_WINDOW_H_
#define VERBATIM_NUMERICS_WINDOW_H_

#include <cstdint>

namespace verbatim::numerics {

// Along one dimension.
struct Window {
  constexpr int64_t Outputs() const { return ((inputs + (2 * padding) - Span()) / stride) + 1; }
  constexpr int64_t Span() const { return (dilation * (taps - 1)) + 1; }
  // The input that this tap of this output reads. It may lie in the padding.
  constexpr int64_t InputOf(int64_t output, int64_t tap) const {
    return (output * stride) - padding + (tap * dilation);
  }
  constexpr bool Holds(int64_t input) const { return input >= 0 && input < inputs; }

  int64_t inputs = 0;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

// Pixels and taps are numbered row by row.
struct Windows {
  constexpr int64_t InputPixels() const { return rows.inputs * columns.inputs; }
  constexpr int64_t OutputPixels() const { return rows.Outputs() * columns.Outputs(); }
  constexpr int64_t Taps() const { return rows.taps * columns.taps; }

  // Calls `visit(tap, input_pixel)` for those taps of an output pixel that lie within the image.
  template <typename Visit>
  constexpr void ForEachTap(int64_t output_row, int64_t output_column, Visit visit) const {
    for (int64_t i = 0; i < rows.taps; ++i) {
      const int64_t y = rows.InputOf(output_row, i);
      if (!rows.Holds(y)) continue;
      for (int64_t j = 0; j < columns.taps; ++j) {
        const int64_t x = columns.InputOf(output_column, j);
        if (columns.Holds(x)) visit((i * columns.taps) + j, (y * columns.inputs) + x);
      }
    }
  }

  Window rows;
  Window columns;
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_WINDOW_H_

#include "numerics/pooling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "numerics/parallel.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

template <typename Body>
void ForEachImage(int64_t batch, int64_t image_size, Body body) {
  ParallelRanges(batch, image_size, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) body(image);
  });
}

// Adds each input's share to its outputs, or the other way round.
void Average(const Averages& a, bool backward, const float* from, float* to) {
  const int64_t in_size = a.height * a.width * a.channels;
  const int64_t out_size = std::ssize(a.rows) * std::ssize(a.columns) * a.channels;
  const int64_t to_size = backward ? in_size : out_size;
  const auto add_scaled = ActiveRoutines().add_scaled;
  ForEachImage(a.batch, in_size, [&](int64_t image) {
    std::fill_n(to + (image * to_size), to_size, 0.0F);
    int64_t output = image * out_size;
    for (const Stretch& rows : a.rows) {
      for (const Stretch& columns : a.columns) {
        const float share = ShareOf(rows, columns);
        for (int64_t y = rows.begin; y < rows.end; ++y) {
          for (int64_t x = columns.begin; x < columns.end; ++x) {
            const int64_t input = (image * in_size) + (((y * a.width) + x) * a.channels);
            add_scaled(a.channels, share, from + (backward ? output : input),
                       to + (backward ? input : output));
          }
        }
        output += a.channels;
      }
    }
  });
}

// The largest of a window in kLanes neighbouring channels. The fixed count lets the compiler use
// vectors.
template <int kLanes>
void TakeLargest(std::span<const int64_t> pixels, int64_t channels, const float* x, float* y,
                 int64_t* chosen) {
  std::array<float, kLanes> largest;
  std::array<int32_t, kLanes> winner = {};
  std::copy_n(x + (pixels[0] * channels), kLanes, largest.data());
  for (int32_t tap = 1; tap < std::ssize(pixels); ++tap) {
    const float* values = x + (pixels[tap] * channels);
    for (int c = 0; c < kLanes; ++c) {
      // Without branches, which would go wrong every other time.
      const int32_t wins = -(static_cast<int32_t>(values[c] > largest[c]) |
                             static_cast<int32_t>(std::isnan(values[c])));
      winner[c] = (tap & wins) | (winner[c] & ~wins);
      largest[c] = std::bit_cast<float>((std::bit_cast<int32_t>(values[c]) & wins) |
                                        (std::bit_cast<int32_t>(largest[c]) & ~wins));
    }
  }
  std::ranges::copy(largest, y);
  for (int c = 0; c < kLanes; ++c) chosen[c] = pixels[winner[c]];
}

}  // namespace

void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x, float* y,
             int64_t* chosen) {
  constexpr int kLanes = 8;
  const int64_t in_size = windows.InputPixels() * channels;
  const int64_t width = windows.columns.Outputs();
  ForEachImage(batch, 4 * in_size, [&](int64_t image) {
    std::vector<int64_t> pixels;
    for (int64_t pixel = 0; pixel < windows.OutputPixels(); ++pixel) {
      const int64_t output = ((image * windows.OutputPixels()) + pixel) * channels;
      pixels.clear();
      windows.ForEachTap(pixel / width, pixel % width,
                         [&](int64_t /*tap*/, int64_t input) { pixels.push_back(input); });
      for (int64_t c = 0; c < channels;) {
        const bool is_wide = c + kLanes <= channels;
        (is_wide ? TakeLargest<kLanes> : TakeLargest<1>)(pixels, channels,
                                                         x + (image * in_size) + c, y + output + c,
                                                         chosen + output + c);
        c += is_wide ? kLanes : 1;
      }
    }
  });
}

void MaxPoolBackward(int64_t batch, int64_t channels, const Windows& windows, const float* grad,
                     const int64_t* chosen, float* grad_x) {
  const int64_t in_size = windows.InputPixels() * channels;
  const int64_t out_size = windows.OutputPixels() * channels;
  ForEachImage(batch, in_size, [&](int64_t image) {
    float* sums = grad_x + (image * in_size);
    std::fill_n(sums, in_size, 0.0F);
    for (int64_t first = image * out_size; first < (image + 1) * out_size; first += channels) {
      for (int64_t c = 0; c < channels; ++c)
        sums[(chosen[first + c] * channels) + c] += grad[first + c];
    }
  });
}

void AveragePool(const Averages& averages, const float* x, float* y) {
  Average(averages, /*backward=*/false, x, y);
}

void AveragePoolBackward(const Averages& averages, const float* grad, float* grad_x) {
  Average(averages, /*backward=*/true, grad, grad_x);
}

}  // namespace verbatim::numerics

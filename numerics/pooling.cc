#include "numerics/pooling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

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

// Without branches, which would go wrong every other time.
void KeepLarger(int64_t channels, int64_t pixel, const float* x, float* largest, int64_t* chosen) {
  for (int64_t c = 0; c < channels; ++c) {
    const int64_t wins =
        static_cast<int64_t>(x[c] > largest[c]) | static_cast<int64_t>(std::isnan(x[c]));
    chosen[c] += wins * (pixel - chosen[c]);
    const std::array<float, 2> both = {largest[c], x[c]};
    largest[c] = both[wins];
  }
}

}  // namespace

void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x, float* y,
             int64_t* chosen) {
  const int64_t in_size = windows.InputPixels() * channels;
  const int64_t width = windows.columns.Outputs();
  ForEachImage(batch, 4 * in_size, [&](int64_t image) {
    for (int64_t pixel = 0; pixel < windows.OutputPixels(); ++pixel) {
      const int64_t output = ((image * windows.OutputPixels()) + pixel) * channels;
      bool first = true;
      windows.ForEachTap(pixel / width, pixel % width, [&](int64_t /*tap*/, int64_t input) {
        const float* values = x + (image * in_size) + (input * channels);
        if (std::exchange(first, false)) {
          std::copy_n(values, channels, y + output);
          std::fill_n(chosen + output, channels, input);
        } else {
          KeepLarger(channels, input, values, y + output, chosen + output);
        }
      });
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

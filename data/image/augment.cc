#include "data/image/augment.h"

#include <algorithm>

#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {

ImageChange DrawChange(const Augmentation& augmentation, uint64_t seed, int64_t epoch,
                       int64_t example) {
  const numerics::RandomStream stream({.seed = seed,
                                       .purpose = numerics::Purpose::kAugmentation,
                                       .step = static_cast<uint64_t>(epoch),
                                       .item = static_cast<uint64_t>(example)});
  const int64_t pad = augmentation.pad();
  return {.down = static_cast<int64_t>(stream.Below(0, (2 * pad) + 1)) - pad,
          .right = static_cast<int64_t>(stream.Below(1, (2 * pad) + 1)) - pad,
          .flip = augmentation.flip() && stream.Below(2, 2) == 1,
          .half_turns = ((2 * stream.Unit(3)) - 1) * augmentation.rotate_degrees() / 180};
}

// Each output pixel is traced back through the rotation, the flip and the crop.
template <typename Pixel>
void ApplyChange(const ImageChange& change, const ImageSize& size, const Pixel* in, Pixel* out) {
  const auto [height, width, channels] = size;
  const auto [down, right, flip, half_turns] = change;
  const auto copy = [=](int64_t y, int64_t x, Pixel* pixel) {
    y += down;
    x = (flip ? width - 1 - x : x) + right;
    if (y < 0 || y >= height || x < 0 || x >= width) return;
    const Pixel* source = in + (((y * width) + x) * channels);
    // A copy of unknown length would call the C library for every pixel.
    if (channels == 3) {
      std::copy_n(source, 3, pixel);
    } else if (channels == 1) {
      *pixel = *source;
    } else {
      std::copy_n(source, channels, pixel);
    }
  };
  std::fill_n(out, size.values(), Pixel{0});
  if (half_turns == 0) {
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x, out += channels) copy(y, x, out);
    }
    return;
  }
  const double cosine = numerics::CosPi(half_turns);
  const double sine = numerics::SinPi(half_turns);
  const double middle_y = static_cast<double>(height) / 2;
  const double middle_x = static_cast<double>(width) / 2;
  for (int64_t y = 0; y < height; ++y) {
    const double dy = static_cast<double>(y) + 0.5 - middle_y;
    for (int64_t x = 0; x < width; ++x, out += channels) {
      const double dx = static_cast<double>(x) + 0.5 - middle_x;
      const double from_y = middle_y + (cosine * dy) + (sine * dx);
      const double from_x = middle_x - (sine * dy) + (cosine * dx);
      if (from_y < 0 || from_y >= 2 * middle_y || from_x < 0 || from_x >= 2 * middle_x) continue;
      copy(static_cast<int64_t>(from_y), static_cast<int64_t>(from_x), out);
    }
  }
}

template void ApplyChange(const ImageChange&, const ImageSize&, const uint8_t*, uint8_t*);
template void ApplyChange(const ImageChange&, const ImageSize&, const float*, float*);

}  // namespace verbatim

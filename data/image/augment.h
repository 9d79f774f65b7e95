// Shifts, flips and rotations of one image. They only move pixels, so no value is rounded.
#ifndef VERBATIM_DATA_IMAGE_AUGMENT_H_
#define VERBATIM_DATA_IMAGE_AUGMENT_H_

#include <cstdint>

#include "data/image/augmentation.pb.h"

namespace verbatim {

struct ImageSize {
  int64_t values() const { return height * width * channels; }

  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
};

// What chance chose for one image. The default changes nothing.
struct ImageChange {
  int64_t down = 0;  // Where the crop starts in the image.
  int64_t right = 0;
  bool flip = false;
  double half_turns = 0;  // Anticlockwise.
};

ImageChange DrawChange(const Augmentation& augmentation, uint64_t seed, int64_t epoch,
                       int64_t example);

// `in` and `out` are [height, width, channels]. Pixel is uint8_t or float.
template <typename Pixel>
void ApplyChange(const ImageChange& change, const ImageSize& size, const Pixel* in, Pixel* out);

}  // namespace verbatim

#endif  // VERBATIM_DATA_IMAGE_AUGMENT_H_

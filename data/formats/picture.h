// Decoding and resizing of PNG and JPEG files, in integers alone.
#ifndef VERBATIM_DATA_FORMATS_PICTURE_H_
#define VERBATIM_DATA_FORMATS_PICTURE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace verbatim {

inline constexpr int64_t kMaxPicturePixels = int64_t{1} << 26;

// White is the highest value of a `Sample`, which is uint8_t or uint16_t.
template <typename Sample>
struct PictureOf {
  int64_t height = 0;
  int64_t width = 0;
  std::vector<Sample> rgb = {};  // [height, width, 3]
};
using Picture = PictureOf<uint8_t>;

// Whether the file has more than 8 bits in a sample.
bool IsDeepPicture(std::string_view bytes);

// The first bytes decide the format. Transparency lies over white, a JPEG is turned as its Exif
// orientation says, and colour profiles are ignored. An error starts with the offset.
template <typename Sample = uint8_t>
absl::StatusOr<PictureOf<Sample>> DecodePicture(std::string_view bytes);

// Each new pixel is the rounded mean of the area that it covers.
template <typename Sample = uint8_t>
PictureOf<Sample> Resize(const PictureOf<Sample>& picture, int64_t height, int64_t width);

// (299 R + 587 G + 114 B) / 1000, rounded.
template <typename Sample>
std::vector<Sample> Grey(const PictureOf<Sample>& picture);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_PICTURE_H_

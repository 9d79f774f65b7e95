// Decoding and resizing of PNG and JPEG files, in integers alone.
#ifndef VERBATIM_DATA_PICTURE_H_
#define VERBATIM_DATA_PICTURE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace verbatim {

inline constexpr int64_t kMaxPicturePixels = int64_t{1} << 26;

struct Picture {
  int64_t height = 0;
  int64_t width = 0;
  std::vector<uint8_t> rgb = {};  // [height, width, 3]
};

// The first bytes decide the format. Transparency lies over white, a JPEG is turned as its Exif
// orientation says, and colour profiles are ignored. An error starts with the offset.
absl::StatusOr<Picture> DecodePicture(std::string_view bytes);

// Each new pixel is the rounded mean of the area that it covers.
Picture Resize(const Picture& picture, int64_t height, int64_t width);

// (299 R + 587 G + 114 B) / 1000, rounded.
std::vector<uint8_t> Grey(const Picture& picture);

}  // namespace verbatim

#endif  // VERBATIM_DATA_PICTURE_H_

#include "data/picture.h"

#include <algorithm>

#include "base/status.h"
#include "data/jpeg.h"
#include "data/png.h"

namespace verbatim {
namespace {

// Calls add(pixel, weight) for the old pixels under a new one. Measured in 1 / `to` of an old
// pixel, the weights are whole numbers, and they add up to `from`.
template <typename Add>
void ForOverlaps(int64_t pixel, int64_t from, int64_t to, const Add& add) {
  const int64_t begin = pixel * from;
  const int64_t end = begin + from;
  for (int64_t old = begin / to; old * to < end; ++old) {
    add(old, std::min(end, (old + 1) * to) - std::max(begin, old * to));
  }
}

}  // namespace

absl::StatusOr<Picture> DecodePicture(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes);
  if (bytes.starts_with("\xFF\xD8")) return DecodeJpeg(bytes);
  return BadInput("offset 0: neither a PNG nor a JPEG image");
}

Picture Resize(const Picture& picture, int64_t height, int64_t width) {
  Picture resized = {height, width};
  const int64_t area = picture.height * picture.width;
  std::vector<int64_t> row(3 * picture.width);
  for (int64_t y = 0; y < height; ++y) {
    std::ranges::fill(row, 0);
    ForOverlaps(y, picture.height, height, [&](int64_t old, int64_t weight) {
      for (size_t i = 0; i < row.size(); ++i)
        row[i] += weight * picture.rgb[(old * row.size()) + i];
    });
    for (int64_t i = 0; i < 3 * width; ++i) {
      int64_t sum = area / 2;
      ForOverlaps(i / 3, picture.width, width,
                  [&](int64_t old, int64_t weight) { sum += weight * row[(3 * old) + (i % 3)]; });
      resized.rgb.push_back(static_cast<uint8_t>(sum / area));
    }
  }
  return resized;
}

std::vector<uint8_t> Grey(const Picture& picture) {
  std::vector<uint8_t> grey(picture.height * picture.width);
  for (size_t i = 0; i < grey.size(); ++i) {
    const uint8_t* rgb = &picture.rgb[3 * i];
    grey[i] = ((299 * rgb[0]) + (587 * rgb[1]) + (114 * rgb[2]) + 500) / 1000;
  }
  return grey;
}

}  // namespace verbatim

#include "data/formats/picture.h"

#include <algorithm>
#include <limits>

#include "base/status.h"
#include "data/formats/jpeg.h"
#include "data/formats/png.h"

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

bool IsDeepPicture(std::string_view bytes) {
  constexpr size_t kBitDepth = 24;
  return bytes.starts_with("\x89PNG") && bytes.size() > kBitDepth && bytes[kBitDepth] == 16;
}

template <typename Sample>
absl::StatusOr<PictureOf<Sample>> DecodePicture(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return DecodePng<Sample>(bytes);
  if (!bytes.starts_with("\xFF\xD8")) return BadInput("offset 0: neither a PNG nor a JPEG image");
  VERBATIM_ASSIGN_OR_RETURN(const Picture jpeg, DecodeJpeg(bytes));
  PictureOf<Sample> picture = {jpeg.height, jpeg.width, {jpeg.rgb.begin(), jpeg.rgb.end()}};
  for (Sample& sample : picture.rgb) sample *= std::numeric_limits<Sample>::max() / 255;
  return picture;
}

template <typename Sample>
PictureOf<Sample> Resize(const PictureOf<Sample>& picture, int64_t height, int64_t width) {
  PictureOf<Sample> resized = {height, width};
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
      resized.rgb.push_back(static_cast<Sample>(sum / area));
    }
  }
  return resized;
}

template <typename Sample>
std::vector<Sample> Grey(const PictureOf<Sample>& picture) {
  std::vector<Sample> grey(picture.height * picture.width);
  for (size_t i = 0; i < grey.size(); ++i) {
    const Sample* rgb = &picture.rgb[3 * i];
    grey[i] = ((299 * rgb[0]) + (587 * rgb[1]) + (114 * rgb[2]) + 500) / 1000;
  }
  return grey;
}

template absl::StatusOr<Picture> DecodePicture(std::string_view);
template absl::StatusOr<PictureOf<uint16_t>> DecodePicture(std::string_view);
template Picture Resize(const Picture&, int64_t, int64_t);
template PictureOf<uint16_t> Resize(const PictureOf<uint16_t>&, int64_t, int64_t);
template std::vector<uint8_t> Grey(const Picture&);
template std::vector<uint16_t> Grey(const PictureOf<uint16_t>&);

}  // namespace verbatim

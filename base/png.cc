#include "base/png.h"

#include <png.h>

#include <array>

#include "base/status.h"

namespace verbatim {

absl::StatusOr<std::string> EncodePng(const Array& pixels) {
  constexpr std::array<png_uint_32, 4> kFormats = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                   PNG_FORMAT_RGBA};
  const int64_t channels = pixels.shape[2];
  if (channels > std::ssize(kFormats)) return BadInput("a PNG cannot hold ", channels, " channels");
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.height = pixels.shape[0];
  image.width = pixels.shape[1];
  image.format = kFormats[channels - 1];
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&image, file.data(), &size, /*convert_to_8_bit=*/0,
                                pixels.bytes.data(), /*row_stride=*/0, nullptr) == 0) {
    return absl::InternalError(absl::StrCat("cannot encode a PNG: ", image.message));
  }
  file.resize(size);
  return file;
}

}  // namespace verbatim

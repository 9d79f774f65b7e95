// libpng's simplified interface would apply gamma with the C library's pow(), so this uses the full
// one, which leaves an error by longjmp.
#include "data/formats/png.h"

#include <png.h>

#include <csetjmp>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/status.h"

namespace verbatim {
namespace {

// All that has a destructor lives here, outside the frames that longjmp leaves.
struct Decoding {
  std::string_view rest;
  std::string error = {};
  int64_t height = 0;
  int64_t width = 0;
  std::vector<uint8_t> rgba = {};  // The high byte of a sample comes first.
};

void OnError(png_structp png, png_const_charp message) {
  static_cast<Decoding*>(png_get_error_ptr(png))->error = message;
  png_longjmp(png, 1);
}

void Read(png_structp png, png_bytep out, size_t size) {
  std::string_view& rest = static_cast<Decoding*>(png_get_io_ptr(png))->rest;
  if (size > rest.size()) png_error(png, "the file is cut short");
  std::memcpy(out, rest.data(), size);
  rest.remove_prefix(size);
}

bool Run(png_structp png, png_infop info, int64_t sample_bytes, Decoding& decoding) {
  if (setjmp(png_jmpbuf(png)) != 0)
    return false;  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  png_set_read_fn(png, &decoding, Read);
  png_read_info(png, info);
  const int64_t height = decoding.height = png_get_image_height(png, info);
  const int64_t width = decoding.width = png_get_image_width(png, info);
  if (height * width > kMaxPicturePixels) png_error(png, "it has more than 2^26 pixels");
  png_set_expand(png);
  sample_bytes == 1 ? png_set_scale_16(png) : png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const int64_t row_bytes = 4 * sample_bytes * width;
  if (png_get_rowbytes(png, info) != static_cast<size_t>(row_bytes))
    png_error(png, "unknown layout");
  decoding.rgba.resize(height * row_bytes);
  for (int64_t row = 0; row < passes * height; ++row) {
    png_read_row(png, &decoding.rgba[(row % height) * row_bytes], nullptr);
  }
  png_read_end(png, nullptr);
  return true;
}

}  // namespace

template <typename Sample>
absl::StatusOr<PictureOf<Sample>> DecodePng(std::string_view bytes) {
  Decoding decoding = {bytes};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoding, OnError,
                                           [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  const bool done = info != nullptr && Run(png, info, sizeof(Sample), decoding);
  png_destroy_read_struct(&png, &info, nullptr);
  if (!done) {
    return BadInput("offset ", bytes.size() - decoding.rest.size(), ": cannot decode the PNG (",
                    absl::CHexEscape(decoding.error), ")");
  }
  constexpr int64_t kWhite = std::numeric_limits<Sample>::max();
  const auto sample = [&](size_t i) -> int64_t {
    const uint8_t* bytes = &decoding.rgba[i * sizeof(Sample)];
    return sizeof(Sample) == 1 ? bytes[0] : (bytes[0] << 8) | bytes[1];
  };
  PictureOf<Sample> picture = {decoding.height, decoding.width};
  picture.rgb.resize(3 * decoding.height * decoding.width);
  for (size_t i = 0; i < picture.rgb.size(); ++i) {
    const int64_t alpha = sample((i / 3 * 4) + 3);
    const int64_t shown = (sample((i / 3 * 4) + (i % 3)) * alpha) + (kWhite * (kWhite - alpha));
    picture.rgb[i] = static_cast<Sample>((shown + (kWhite / 2)) / kWhite);
  }
  return picture;
}

template absl::StatusOr<Picture> DecodePng(std::string_view);
template absl::StatusOr<PictureOf<uint16_t>> DecodePng(std::string_view);

}  // namespace verbatim

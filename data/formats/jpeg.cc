// Of libjpeg-turbo's inverse transforms, only the accurate integer one is the same with and without
// vector instructions. The library leaves an error by longjmp.
#include "data/formats/jpeg.h"

// jpeglib.h needs FILE and size_t.
#include <cstdio>
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdint>
#include <utility>

#include "base/status.h"

namespace verbatim {
namespace {

constexpr int kMaxScans = 500;

// All that has a destructor lives here, outside the frames that longjmp leaves.
struct Decoding {
  jpeg_decompress_struct jpeg = {};
  jpeg_error_mgr errors = {};
  jpeg_progress_mgr progress = {};
  std::jmp_buf failed = {};
  std::array<char, JMSG_LENGTH_MAX> message = {};
  const char* error = message.data();
  size_t unread = 0;
  Picture picture = {};
  uint32_t orientation = 1;
};

Decoding& DecodingOf(j_common_ptr jpeg) { return *static_cast<Decoding*>(jpeg->client_data); }

[[noreturn]] void Fail(Decoding& decoding, const char* error) {
  decoding.error = error;
  if (decoding.jpeg.src != nullptr && decoding.errors.msg_code != JWRN_JPEG_EOF) {
    decoding.unread = decoding.jpeg.src->bytes_in_buffer;
  }
  std::longjmp(decoding.failed, 1);  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
}

void OnError(j_common_ptr jpeg) {
  jpeg->err->format_message(jpeg, DecodingOf(jpeg).message.data());
  Fail(DecodingOf(jpeg), DecodingOf(jpeg).message.data());
}

// After most warnings the library would make pixels up. These are common and cost none: cameras pad
// their headers, and a scan by a few bytes. More left over from a scan means that it is damaged.
void OnMessage(j_common_ptr jpeg, int level) {
  constexpr int kMostPadding = 32;
  const int code = jpeg->err->msg_code;
  const bool padding =
      code == JWRN_EXTRANEOUS_DATA &&
      (DecodingOf(jpeg).jpeg.input_scan_number == 0 || jpeg->err->msg_parm.i[0] <= kMostPadding);
  if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
    OnError(jpeg);
}

void OnProgress(j_common_ptr jpeg) {
  Decoding& decoding = DecodingOf(jpeg);
  if (decoding.jpeg.input_scan_number > kMaxScans) Fail(decoding, "it has more than 500 scans");
}

// Exif is a TIFF header and a list of 12-byte entries. 1, upright, if there is no orientation.
uint32_t Orientation(std::string_view exif) {
  const bool big_endian = exif.starts_with("MM");
  const auto number = [&](size_t offset, size_t width) {
    uint32_t value = 0;
    for (size_t i = 0; i < width && offset + width <= exif.size(); ++i) {
      value = (value * 256) + static_cast<uint8_t>(exif[offset + (big_endian ? i : width - 1 - i)]);
    }
    return value;
  };
  const size_t list = number(4, 4);
  for (size_t i = 0; i < number(list, 2); ++i) {
    if (number(list + 2 + (12 * i), 2) == 0x112) return number(list + 10 + (12 * i), 2);
  }
  return 1;
}

bool Run(std::string_view bytes, Decoding& decoding) {
  jpeg_decompress_struct& jpeg = decoding.jpeg;
  if (setjmp(decoding.failed) != 0)
    return false;  // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  jpeg_create_decompress(&jpeg);
  jpeg.progress = &decoding.progress;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  for (auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view content(reinterpret_cast<const char*>(marker->data),
                                   marker->data_length);
    if (content.size() > 6 && content.starts_with("Exif")) {
      decoding.orientation = Orientation(content.substr(6));
    }
  }
  const int64_t height = decoding.picture.height = jpeg.image_height;
  const int64_t width = decoding.picture.width = jpeg.image_width;
  if (height * width > kMaxPicturePixels) Fail(decoding, "it has more than 2^26 pixels");
  if (jpeg.num_components == 4) Fail(decoding, "it is in CMYK, not RGB");
  jpeg.out_color_space = JCS_RGB;
  jpeg.dct_method = JDCT_ISLOW;
  jpeg_start_decompress(&jpeg);
  decoding.picture.rgb.resize(3 * height * width);
  while (jpeg.output_scanline < jpeg.output_height) {
    uint8_t* row = &decoding.picture.rgb[3 * width * jpeg.output_scanline];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  return true;
}

Picture Upright(Picture stored, uint32_t orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transpose = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Picture shown = {stored.height, stored.width, std::vector<uint8_t>(stored.rgb.size())};
  if (transpose) std::swap(shown.height, shown.width);
  for (int64_t y = 0; y < stored.height; ++y) {
    const int64_t row = from_bottom ? stored.height - 1 - y : y;
    for (int64_t x = 0; x < stored.width; ++x) {
      const int64_t column = from_right ? stored.width - 1 - x : x;
      std::copy_n(&stored.rgb[3 * ((row * stored.width) + column)], 3,
                  &shown.rgb[3 * (transpose ? (x * shown.width) + y : (y * shown.width) + x)]);
    }
  }
  return shown;
}

}  // namespace

absl::StatusOr<Picture> DecodeJpeg(std::string_view bytes) {
  Decoding decoding;
  decoding.jpeg.err = jpeg_std_error(&decoding.errors);
  decoding.jpeg.client_data = &decoding;
  decoding.errors.error_exit = OnError;
  decoding.errors.emit_message = OnMessage;
  decoding.progress.progress_monitor = OnProgress;
  const bool done = Run(bytes, decoding);
  jpeg_destroy_decompress(&decoding.jpeg);
  if (done) return Upright(std::move(decoding.picture), decoding.orientation);
  return BadInput("offset ", bytes.size() - decoding.unread, ": cannot decode the JPEG (",
                  decoding.error, ")");
}

}  // namespace verbatim

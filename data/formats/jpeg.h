#ifndef VERBATIM_DATA_FORMATS_JPEG_H_
#define VERBATIM_DATA_FORMATS_JPEG_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "data/formats/picture.h"

namespace verbatim {

// As DecodePicture.
absl::StatusOr<Picture> DecodeJpeg(std::string_view bytes);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_JPEG_H_

#ifndef VERBATIM_DATA_FORMATS_PNG_H_
#define VERBATIM_DATA_FORMATS_PNG_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "data/formats/picture.h"

namespace verbatim {

// As DecodePicture.
template <typename Sample>
absl::StatusOr<PictureOf<Sample>> DecodePng(std::string_view bytes);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_PNG_H_

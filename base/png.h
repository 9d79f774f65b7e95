#ifndef VERBATIM_BASE_PNG_H_
#define VERBATIM_BASE_PNG_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/array.h"

namespace verbatim {

// A PNG file of bytes [height, width, channel]: grey or RGB, with or without alpha.
absl::StatusOr<std::string> EncodePng(const Array& pixels);

}  // namespace verbatim

#endif  // VERBATIM_BASE_PNG_H_

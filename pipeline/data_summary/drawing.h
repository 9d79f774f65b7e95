#ifndef VERBATIM_PIPELINE_DATA_SUMMARY_DRAWING_H_
#define VERBATIM_PIPELINE_DATA_SUMMARY_DRAWING_H_

#include <string>
#include <vector>

#include "base/array.h"

namespace verbatim {

// Floats [1, height, width, channels] as lines of characters, denser where the image is brighter.
// A large image is shrunk to fit a terminal.
std::vector<std::string> DrawImage(const Array& image);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DATA_SUMMARY_DRAWING_H_

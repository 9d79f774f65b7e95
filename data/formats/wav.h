// WAV files of one channel of 16-bit samples.
#ifndef VERBATIM_DATA_FORMATS_WAV_H_
#define VERBATIM_DATA_FORMATS_WAV_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

// The samples, in [-1, 1). Any other rate or encoding is refused with its offset, never converted.
absl::StatusOr<std::vector<float>> ParseWav(const SourceBytes& file, uint32_t rate);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_WAV_H_

// Collects clips as images of their log-mel spectrograms, holding only a few clips at a time.
#ifndef VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_
#define VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/spill.h"
#include "data/image/images.h"
#include "numerics/log_mel.h"

namespace verbatim {

class Spectrograms {
 public:
  Spectrograms(const numerics::LogMelShape& shape, int64_t count);

  // Each row comes once, in any order. A clip is cut, or padded with zeros, to the shape's length.
  absl::Status Set(int64_t row, std::span<const float> clip, uint8_t label);

  // Floats [count, bands, frames, 1].
  absl::StatusOr<LabelledImages> Finish() &&;

 private:
  absl::Status Flush();

  numerics::LogMelShape shape_;
  numerics::LogMel front_end_;
  Spill pixels_;  // In the order of arrival.
  int64_t arrived_ = 0;
  std::vector<int64_t> arrival_of_row_;
  std::vector<uint8_t> labels_;
  std::vector<float> waiting_clips_;
  int64_t waiting_ = 0;
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_

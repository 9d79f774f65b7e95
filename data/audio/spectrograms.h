// Collects clips as images of their log-mel spectrograms, holding only a few clips at a time.
#ifndef VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_
#define VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "data/image/images.h"
#include "numerics/log_mel.h"

namespace verbatim {

class Spectrograms {
 public:
  Spectrograms(const numerics::LogMelShape& shape, int64_t count);

  // Rows may come in any order. A clip is cut, or padded with zeros, to the shape's length.
  void Set(int64_t row, std::span<const float> clip, uint8_t label);

  // Floats [count, bands, frames, 1].
  LabelledImages Finish() &&;

 private:
  void Flush();

  numerics::LogMelShape shape_;
  numerics::LogMel front_end_;
  std::vector<float> pixels_;
  std::vector<uint8_t> labels_;
  std::vector<float> waiting_clips_;
  std::vector<int64_t> waiting_rows_;
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_AUDIO_SPECTROGRAMS_H_

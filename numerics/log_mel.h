// The log-mel spectrogram of sound, with the same bits on every machine.
#ifndef VERBATIM_NUMERICS_LOG_MEL_H_
#define VERBATIM_NUMERICS_LOG_MEL_H_

#include <cstdint>
#include <span>
#include <vector>

namespace verbatim::numerics {

struct LogMelShape {
  int64_t frames() const { return 1 + (samples / hop); }

  int64_t rate = 16000;
  int64_t samples = 16000;  // Of one clip; more than half a window.
  int64_t window = 480;     // Even. It is also the length of the transform.
  int64_t hop = 160;
  int64_t bands = 40;
};

// Frames are centred on multiples of the hop, with the clip reflected at its ends, and weighted by
// a periodic Hann window. Their power spectra go through unnormalised triangles, evenly spaced on
// the HTK mel scale from 0 to half the rate, and then through ln(x + 1e-9).
//
// A frame is folded about its middle into sums and differences, whose products with tables of
// windowed cosines and sines are the transform. Those and the mel sums are Multiply().
class LogMel {
 public:
  explicit LogMel(const LogMelShape& shape);

  // From clips [count, samples] to out [count, bands, frames].
  void Compute(std::span<const float> clips, std::span<float> out) const;

 private:
  void ComputeOne(const float* clip, float* scratch, float* out) const;

  LogMelShape shape_;
  int64_t half_;
  int64_t bins_;
  std::vector<float> cosines_;    // [half, bins]
  std::vector<float> sines_;      // [half, bins]
  std::vector<float> triangles_;  // [bins, bands]
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_LOG_MEL_H_

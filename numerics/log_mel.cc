#include "numerics/log_mel.h"

#include <algorithm>

#include "numerics/buffer.h"
#include "numerics/elementary.h"
#include "numerics/matmul.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

double Ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

// out[rows, columns] = a b, all dense.
void Apply(const float* a, int64_t rows, const std::vector<float>& b, int64_t columns, float* out) {
  const int64_t terms = std::ssize(b) / columns;
  Multiply({.m = rows,
            .n = columns,
            .k = terms,
            .a = {a, terms},
            .b = {b.data(), columns},
            .out = out,
            .out_stride = columns});
}

}  // namespace

LogMel::LogMel(const LogMelShape& shape)
    : shape_(shape), half_(shape.window / 2), bins_(half_ + 1) {
  // `n` counts from the frame's middle, which the fold adds to itself. The window's first weight,
  // which has no partner, is zero.
  for (int64_t n = 0; n < half_; ++n) {
    const double weight = n == 0 ? 0.5 : (1 + CosPi(Ratio(n, half_))) / 2;
    for (int64_t bin = 0; bin < bins_; ++bin) {
      const double angle = Ratio(n * bin % shape.window, half_);
      cosines_.push_back(static_cast<float>(weight * CosPi(angle)));
      sines_.push_back(static_cast<float>(weight * SinPi(angle)));
    }
  }
  const double top = Log(1 + Ratio(shape.rate, 1400));
  std::vector<double> corners(shape.bands + 2);
  for (int64_t i = 0; i < std::ssize(corners); ++i) {
    corners[i] = 700 * (Exp(top * Ratio(i, shape.bands + 1)) - 1);
  }
  for (int64_t bin = 0; bin < bins_; ++bin) {
    const double hertz = Ratio(bin * shape.rate, shape.window);
    for (int64_t band = 0; band < shape.bands; ++band) {
      const double rising = (hertz - corners[band]) / (corners[band + 1] - corners[band]);
      const double falling = (corners[band + 2] - hertz) / (corners[band + 2] - corners[band + 1]);
      triangles_.push_back(static_cast<float>(std::max(0.0, std::min(rising, falling))));
    }
  }
}

void LogMel::Compute(std::span<const float> clips, std::span<float> out) const {
  const int64_t frames = shape_.frames();
  ParallelRanges(
      std::ssize(clips) / shape_.samples, frames * shape_.window, [&](int64_t begin, int64_t end) {
        const FloatBuffer scratch = AllocateFloats(shape_.samples + shape_.window +
                                                   (frames * ((4 * bins_) + shape_.bands)));
        for (int64_t i = begin; i < end; ++i) {
          ComputeOne(&clips[i * shape_.samples], scratch.get(), &out[i * shape_.bands * frames]);
        }
      });
}

void LogMel::ComputeOne(const float* clip, float* scratch, float* out) const {
  const int64_t frames = shape_.frames();
  const int64_t last = shape_.samples - 1;
  float* const padded = scratch + half_;
  float* const sums = padded + shape_.samples + half_;
  float* const differences = sums + (frames * bins_);
  float* const real = differences + (frames * bins_);
  float* const imaginary = real + (frames * bins_);
  float* const mel = imaginary + (frames * bins_);

  std::copy_n(clip, shape_.samples, padded);
  for (int64_t n = 1; n <= half_; ++n) {
    padded[-n] = clip[n];
    padded[last + n] = clip[last - n];
  }
  for (int64_t frame = 0; frame < frames; ++frame) {
    const float* middle = padded + (frame * shape_.hop);
    for (int64_t n = 0; n < half_; ++n) {
      sums[(frame * half_) + n] = middle[n] + middle[-n];
      differences[(frame * half_) + n] = middle[n] - middle[-n];
    }
  }
  Apply(sums, frames, cosines_, bins_, real);
  Apply(differences, frames, sines_, bins_, imaginary);
  for (int64_t i = 0; i < frames * bins_; ++i) {
    real[i] = (real[i] * real[i]) + (imaginary[i] * imaginary[i]);
  }
  Apply(real, frames, triangles_, shape_.bands, mel);
  for (int64_t band = 0; band < shape_.bands; ++band) {
    for (int64_t frame = 0; frame < frames; ++frame) {
      *out++ = static_cast<float>(Log(mel[(frame * shape_.bands) + band] + 1e-9));
    }
  }
}

}  // namespace verbatim::numerics

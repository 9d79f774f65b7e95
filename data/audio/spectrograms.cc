#include "data/audio/spectrograms.h"

#include <algorithm>
#include <utility>

namespace verbatim {
namespace {

constexpr size_t kClipsAtOnce = 128;

}  // namespace

Spectrograms::Spectrograms(const numerics::LogMelShape& shape, int64_t count)
    : shape_(shape),
      front_end_(shape),
      pixels_(count * shape.bands * shape.frames()),
      labels_(count) {}

void Spectrograms::Set(int64_t row, std::span<const float> clip, uint8_t label) {
  labels_[row] = label;
  waiting_rows_.push_back(row);
  waiting_clips_.insert(waiting_clips_.end(), clip.begin(), clip.end());
  waiting_clips_.resize(waiting_rows_.size() * shape_.samples);
  if (waiting_rows_.size() == kClipsAtOnce) Flush();
}

void Spectrograms::Flush() {
  const int64_t length = shape_.bands * shape_.frames();
  std::vector<float> images(waiting_rows_.size() * length);
  front_end_.Compute(waiting_clips_, images);
  for (size_t i = 0; i < waiting_rows_.size(); ++i) {
    std::copy_n(&images[i * length], length, &pixels_[waiting_rows_[i] * length]);
  }
  waiting_rows_.clear();
  waiting_clips_.clear();
}

LabelledImages Spectrograms::Finish() && {
  Flush();
  const int64_t count = std::ssize(labels_);
  return {Array::Of(std::move(pixels_), {count, shape_.bands, shape_.frames(), 1}),
          Array::Of(std::move(labels_), {count})};
}

}  // namespace verbatim

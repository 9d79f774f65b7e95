#include "data/audio/spectrograms.h"

#include <utility>

#include "base/status.h"

namespace verbatim {
namespace {

constexpr int64_t kClipsAtOnce = 128;

}  // namespace

Spectrograms::Spectrograms(const numerics::LogMelShape& shape, int64_t count)
    : shape_(shape), front_end_(shape), arrival_of_row_(count), labels_(count) {}

absl::Status Spectrograms::Set(int64_t row, std::span<const float> clip, uint8_t label) {
  labels_[row] = label;
  arrival_of_row_[row] = arrived_++;
  waiting_clips_.insert(waiting_clips_.end(), clip.begin(), clip.end());
  waiting_clips_.resize(++waiting_ * shape_.samples);
  return waiting_ == kClipsAtOnce ? Flush() : absl::OkStatus();
}

absl::Status Spectrograms::Flush() {
  std::vector<float> images(waiting_ * shape_.bands * shape_.frames());
  front_end_.Compute(waiting_clips_, images);
  waiting_ = 0;
  waiting_clips_.clear();
  return pixels_.AppendValues<float>(images);
}

absl::StatusOr<LabelledImages> Spectrograms::Finish() && {
  VERBATIM_RETURN_IF_ERROR(Flush());
  VERBATIM_ASSIGN_OR_RETURN(const MappedFile by_arrival, std::move(pixels_).Finish());
  const size_t image_bytes = shape_.bands * shape_.frames() * sizeof(float);
  Spill sorted;
  for (const int64_t arrival : arrival_of_row_) {
    VERBATIM_RETURN_IF_ERROR(
        sorted.Append(by_arrival.bytes.substr(arrival * image_bytes, image_bytes)));
  }
  VERBATIM_ASSIGN_OR_RETURN(const MappedFile by_row, std::move(sorted).Finish());
  const int64_t count = std::ssize(labels_);
  return LabelledImages{{.dtype = DType::kFloat32,
                         .shape = {count, shape_.bands, shape_.frames(), 1},
                         .bytes = by_row.bytes,
                         .owner = by_row.owner},
                        Array::Of(std::move(labels_), {count})};
}

}  // namespace verbatim

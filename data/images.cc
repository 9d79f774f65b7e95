#include "data/images.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace verbatim {
namespace {

class Images final : public Dataset {
 public:
  Images(LabelledImages train, LabelledImages validation, std::vector<int64_t> train_rows,
         int64_t classes)
      : train_(std::move(train)),
        validation_(std::move(validation)),
        train_rows_(std::move(train_rows)),
        shape_{.height = train_.pixels.shape[1],
               .width = train_.pixels.shape[2],
               .channels = train_.pixels.shape[3],
               .classes = classes} {}

  DataShape shape() const override { return shape_; }

  int64_t size(Split split) const override {
    return split == Split::kTrain ? std::ssize(train_rows_) : validation_.labels.shape[0];
  }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    const LabelledImages& source = split == Split::kTrain ? train_ : validation_;
    const int64_t count = std::ssize(examples);
    const int64_t length = shape_.height * shape_.width * shape_.channels;
    std::vector<float> images(count * length);
    std::vector<int64_t> labels(count);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t row = split == Split::kTrain ? train_rows_[examples[i]] : examples[i];
      std::ranges::transform(source.pixels.values<uint8_t>().subspan(row * length, length),
                             &images[i * length], [](float byte) { return byte * (1.0F / 255); });
      labels[i] = source.labels.values<uint8_t>()[row];
    }
    return {{"images",
             Array::Of(std::move(images), {count, shape_.height, shape_.width, shape_.channels})},
            {"labels", Array::Of(std::move(labels), {count})}};
  }

 private:
  LabelledImages train_;
  LabelledImages validation_;
  std::vector<int64_t> train_rows_;
  DataShape shape_;
};

std::optional<LabelledImages> FindSplit(const Arrays& records, const std::string& split) {
  const Array* pixels = FindArray(records, split + "/pixels", DType::kUint8, 4);
  const Array* labels = FindArray(records, split + "/labels", DType::kUint8, 1);
  if (pixels == nullptr || labels == nullptr || pixels->bytes.empty() ||
      pixels->shape[0] != labels->shape[0]) {
    return std::nullopt;
  }
  return LabelledImages{*pixels, *labels};
}

}  // namespace

Arrays ImageRecords(const LabelledImages& train, const LabelledImages& validation) {
  return {{"train/pixels", train.pixels},
          {"train/labels", train.labels},
          {"validation/pixels", validation.pixels},
          {"validation/labels", validation.labels}};
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenImages(const Arrays& records, int64_t classes,
                                                    std::span<const int32_t> train_labels) {
  const auto train = FindSplit(records, "train");
  const auto validation = FindSplit(records, "validation");
  if (!train || !validation ||
      !std::equal(train->pixels.shape.begin() + 1, train->pixels.shape.end(),
                  validation->pixels.shape.begin() + 1)) {
    return BadInput("the records hold no images of one size for both splits");
  }
  const std::span<const uint8_t> labels = train->labels.values<uint8_t>();
  for (const int32_t label : train_labels) {
    if (std::ranges::count(labels, label) == 0) {
      return BadInput("train_label is ", label, " but no training image has that label");
    }
  }
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    if (train_labels.empty() || std::ranges::count(train_labels, labels[row]) > 0) {
      rows.push_back(row);
    }
  }
  return std::make_unique<Images>(*train, *validation, std::move(rows), classes);
}

}  // namespace verbatim

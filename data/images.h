// Labelled images as a dataset. A batch holds "images", scaled to [0, 1], and "labels".
#ifndef VERBATIM_DATA_IMAGES_H_
#define VERBATIM_DATA_IMAGES_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"

namespace verbatim {

// One split, both in bytes: `pixels` [image, height, width, channel] and `labels` [image].
struct LabelledImages {
  Array pixels;
  Array labels;
};

// The splits' images must be of one size.
Arrays ImageRecords(const LabelledImages& train, const LabelledImages& validation);

// If there are `train_labels`, the training split keeps only images that have one of them.
absl::StatusOr<std::unique_ptr<Dataset>> OpenImages(const Arrays& records, int64_t classes,
                                                    std::span<const int32_t> train_labels);

}  // namespace verbatim

#endif  // VERBATIM_DATA_IMAGES_H_

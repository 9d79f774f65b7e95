// Tokens cut into examples as data/text/character_windows.h cuts characters. The tokens are not
// copied.
#ifndef VERBATIM_DATA_TEXT_TOKEN_WINDOWS_H_
#define VERBATIM_DATA_TEXT_TOKEN_WINDOWS_H_

#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "data/new_examples.h"

namespace verbatim {

class TokenWindows : public Dataset {
 public:
  // Both are uint16 below the vocabulary. A split that is too short for an example is empty.
  TokenWindows(const DataShape& shape, Array train, Array validation)
      : shape_(shape), train_(std::move(train)), validation_(std::move(validation)) {
    shape_.windows = true;
  }

  DataShape shape() const override { return shape_; }
  int64_t size(Split split) const override;
  Arrays Batch(Split split, std::span<const int64_t> examples) const override;

 private:
  DataShape shape_;
  Array train_;
  Array validation_;
};

// `tokens` as validation examples. With fewer than the context needs, they make one shorter
// example.
absl::StatusOr<NewExamples> NewWindows(DataShape shape, Array tokens);

}  // namespace verbatim

#endif  // VERBATIM_DATA_TEXT_TOKEN_WINDOWS_H_

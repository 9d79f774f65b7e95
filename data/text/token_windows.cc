#include "data/text/token_windows.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/status.h"

namespace verbatim {

int64_t TokenWindows::size(Split split) const {
  if (split == Split::kTest) return 0;
  const int64_t examples = split == Split::kTrain
                               ? std::ssize(train_.values<uint16_t>()) - shape_.context - 1
                               : (std::ssize(validation_.values<uint16_t>()) - 1) / shape_.context;
  return std::max<int64_t>(examples, 0);
}

Arrays TokenWindows::Batch(Split split, std::span<const int64_t> examples) const {
  const bool train = split == Split::kTrain;
  const std::span<const uint16_t> all = (train ? train_ : validation_).values<uint16_t>();
  const int64_t context = shape_.context;
  std::vector<int64_t> inputs(examples.size() * context);
  std::vector<int64_t> targets(inputs.size());
  for (size_t i = 0; i < examples.size(); ++i) {
    const uint16_t* start = all.data() + (train ? examples[i] : examples[i] * context);
    std::copy_n(start, context, &inputs[i * context]);
    std::copy_n(start + 1, context, &targets[i * context]);
  }
  Arrays batch;
  batch.emplace("tokens", Array::Of(std::move(inputs), {std::ssize(examples), context}));
  batch.emplace("targets", Array::Of(std::move(targets), {std::ssize(examples), context}));
  return batch;
}

absl::StatusOr<NewExamples> NewWindows(DataShape shape, Array tokens) {
  const int64_t predicted = std::ssize(tokens.values<uint16_t>()) - 1;
  if (predicted < 1) return BadInput("there must be two tokens at least");
  shape.context = std::min(shape.context, predicted);
  NewExamples examples = {std::make_unique<TokenWindows>(shape, Array(), std::move(tokens))};
  if (const int64_t rest = predicted % shape.context; rest > 0) {
    examples.warnings.push_back(absl::StrCat("the last ", rest, " tokens do not fill a context of ",
                                             shape.context, " and are not scored"));
  }
  return examples;
}

}  // namespace verbatim

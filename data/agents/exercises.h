// Short ASCII texts as padded examples, split so that no item lies on two sides.
#ifndef VERBATIM_DATA_AGENTS_EXERCISES_H_
#define VERBATIM_DATA_AGENTS_EXERCISES_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/agents/framing.pb.h"
#include "data/dataset.h"
#include "data/splits.h"

namespace verbatim {

struct Exercise {
  std::string text;  // From 2 characters; what exceeds the context and one more is cut.
  int64_t round = 0;
  int64_t label = 0;  // Its class, or else its passage.
  std::string query = {};
  std::vector<int64_t> offered = {};  // As many in every exercise.
};

using Exercises = BySplit<std::vector<Exercise>>;

// The split of each key. Equal keys are one of the `items`, and so share a split.
absl::StatusOr<std::vector<Split>> SplitByKey(std::span<const std::string> keys,
                                              const Framing& framing, uint64_t split_seed,
                                              std::string_view items);

// The shape's context, rounds and shared arrays say what else a batch holds than the text. A text
// that is not ASCII, or has lost too much by being made so, gives InvalidArgument.
absl::StatusOr<std::unique_ptr<Dataset>> OpenExercises(Exercises exercises, DataShape shape,
                                                       std::vector<std::string> classes = {});

}  // namespace verbatim

#endif  // VERBATIM_DATA_AGENTS_EXERCISES_H_

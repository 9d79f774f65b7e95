// Validation and test examples that are copies of training examples. A model has seen their
// answers, so they flatter its scores.
#ifndef VERBATIM_DATA_COPIES_H_
#define VERBATIM_DATA_COPIES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

// Of the items from 0 to count - 1, those whose key no earlier one has.
std::vector<int64_t> FirstOfEach(int64_t count, absl::FunctionRef<std::string(int64_t)> key);

// The examples of a split of `scored` that the training split of `trained` also has, ascending.
std::vector<int64_t> CopiesIn(const Dataset& scored, Split split, const Dataset& trained);

// The same data without the validation and test examples that its training split has.
// InvalidArgument if that would empty a split.
absl::StatusOr<std::unique_ptr<Dataset>> WithoutCopies(std::unique_ptr<Dataset> dataset);

}  // namespace verbatim

#endif  // VERBATIM_DATA_COPIES_H_

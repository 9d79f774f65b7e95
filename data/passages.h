// Texts that each belong with one passage of a collection, which lies in DataShape::shared. Besides
// "tokens" and "targets", a batch holds
//
//   "queries"   [batch, position]   what to search with, padded with 0
//   "passages"  [batch]             the right passage
//   "offered"   [batch, choice]     the passages to choose from; absent if all are
#ifndef VERBATIM_DATA_PASSAGES_H_
#define VERBATIM_DATA_PASSAGES_H_

#include <cstdint>
#include <optional>

#include "data/dataset.h"

namespace verbatim {

struct Passages {
  static std::optional<Passages> From(const Arrays& shared) {
    const Array* tokens = FindArray(shared, "passages", DType::kInt64, 2);
    const Array* trained = FindArray(shared, "training_passages", DType::kInt64, 0);
    if (tokens == nullptr || trained == nullptr) return std::nullopt;
    return Passages{*tokens, trained->values<int64_t>()[0]};
  }

  Arrays ToArrays() const {
    return {{"passages", tokens}, {"training_passages", Array::Of<int64_t>({trained}, {})}};
  }

  Array tokens;         // [passage, position], padded with 0.
  int64_t trained = 0;  // The first so many belong to the training split.
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_PASSAGES_H_

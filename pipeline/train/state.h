// Training state as named arrays: out to a file or a digest, and back in.
#ifndef VERBATIM_PIPELINE_TRAIN_STATE_H_
#define VERBATIM_PIPELINE_TRAIN_STATE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/array.h"
#include "models/gradient.h"

namespace verbatim {

// Every function names its arrays PREFIX + NAME, and passes over those of other names.

// Of a GPU's arrays, copies.
void AddViews(std::span<const Parameter> variables, std::string_view prefix, Arrays& arrays);

// Says which array is missing or of another type or shape.
absl::Status CheckArray(const Arrays& arrays, std::string_view name, DType dtype,
                        const std::vector<int64_t>& shape);
absl::Status CheckArrays(const Arrays& arrays, std::string_view prefix,
                         std::span<const Parameter> variables);

// The arrays have been checked.
void Assign(const Arrays& arrays, std::string_view prefix, std::span<const Parameter> variables);

// The SHA-256 of one line "DIGEST  NAME" for each array's bytes, which threads can hash apart.
std::string DigestOfArrays(const Arrays& arrays);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_STATE_H_

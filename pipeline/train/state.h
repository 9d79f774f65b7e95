// Parameters and optimiser slots as named arrays: out to a file or a digest, and back in.
#ifndef VERBATIM_PIPELINE_TRAIN_STATE_H_
#define VERBATIM_PIPELINE_TRAIN_STATE_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "base/array.h"
#include "models/learner.h"

namespace verbatim {

Arrays ViewsOf(std::span<const Parameter> variables);

// Gives every variable the values of the array with its name. If any array is missing, left over
// or of another shape, changes nothing and says which.
absl::Status Assign(const Arrays& arrays, std::span<const Parameter> variables);

// The SHA-256 of one line "DIGEST  NAME" for each array's bytes, which threads can hash apart.
std::string DigestOfArrays(const Arrays& arrays);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_STATE_H_

#include "pipeline/train/state.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/status.h"
#include "numerics/parallel.h"

namespace verbatim {

Arrays ViewsOf(std::span<const Parameter> variables) {
  Arrays arrays;
  for (const Parameter& variable : variables) {
    arrays.emplace(variable.name, Array::View<float>(variable.values, variable.shape));
  }
  return arrays;
}

absl::Status Assign(const Arrays& arrays, std::span<const Parameter> variables) {
  for (const Parameter& variable : variables) {
    const auto found = arrays.find(variable.name);
    if (found == arrays.end() || found->second.shape != variable.shape ||
        found->second.values<float>().size() != variable.values.size()) {
      return BadInput("the spec needs a float32 tensor ", variable.name, " of shape [",
                      absl::StrJoin(variable.shape, ", "), "], and there is none");
    }
  }
  if (arrays.size() != variables.size()) {
    return BadInput("there are ", arrays.size(), " tensors but the spec has ", variables.size());
  }
  for (const Parameter& variable : variables) {
    std::ranges::copy(arrays.at(variable.name).values<float>(), variable.values.begin());
  }
  return absl::OkStatus();
}

std::string DigestOfArrays(const Arrays& arrays) {
  std::vector<std::string> lines(arrays.size());
  numerics::ParallelFor(std::ssize(lines), [&](int64_t i) {
    const auto& [name, array] = *std::next(arrays.begin(), i);
    lines[i] = absl::StrCat(Sha256(array.bytes), "  ", name, "\n");
  });
  return Sha256(absl::StrJoin(lines, ""));
}

}  // namespace verbatim

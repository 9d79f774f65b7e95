#include "pipeline/train/state.h"

#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/status.h"
#include "numerics/kernels.h"
#include "numerics/parallel.h"

namespace verbatim {

void AddViews(std::span<const Parameter> variables, std::string_view prefix, Arrays& arrays) {
  for (const Parameter& variable : variables) {
    Array array = Array::View<float>(variable.values, variable.shape);
    if (!variable.kernels->on_host()) {
      const auto copy = std::make_shared_for_overwrite<char[]>(array.bytes.size());
      variable.kernels->Download(variable.values.data(), copy.get(), array.bytes.size());
      array.bytes = {copy.get(), array.bytes.size()};
      array.owner = copy;
    }
    arrays.emplace(absl::StrCat(prefix, variable.name), std::move(array));
  }
}

absl::Status CheckArray(const Arrays& arrays, std::string_view name, DType dtype,
                        const std::vector<int64_t>& shape) {
  const auto found = arrays.find(name);
  if (found != arrays.end() && found->second.dtype == dtype && found->second.shape == shape) {
    return absl::OkStatus();
  }
  return BadInput("the spec needs ", dtype == DType::kFloat32 ? "a float32" : "an int64",
                  " tensor ", name, " of shape [", absl::StrJoin(shape, ", "),
                  "], and there is none");
}

absl::Status CheckArrays(const Arrays& arrays, std::string_view prefix,
                         std::span<const Parameter> variables) {
  for (const Parameter& variable : variables) {
    VERBATIM_RETURN_IF_ERROR(
        CheckArray(arrays, absl::StrCat(prefix, variable.name), DType::kFloat32, variable.shape));
  }
  return absl::OkStatus();
}

void Assign(const Arrays& arrays, std::string_view prefix, std::span<const Parameter> variables) {
  for (const Parameter& variable : variables) {
    variable.kernels->Upload(arrays.at(absl::StrCat(prefix, variable.name)).bytes.data(),
                             variable.values.data(), variable.values.size_bytes());
  }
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

// What the general ops are written with. They run within the scope, so each op that they call is a
// portable one, in float32 or float64 and on any device.
#ifndef VERBATIM_NUMERICS_TORCH_GENERAL_TOOLS_H_
#define VERBATIM_NUMERICS_TORCH_GENERAL_TOOLS_H_

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics::general {

using at::Tensor;
using In = const at::Tensor&;
using Number = const at::Scalar&;
using List = const std::vector<at::Tensor>&;
using Dtype = std::optional<at::ScalarType>;
template <size_t kCount>
using Results = std::array<at::Tensor, kCount>;

bool IsWhole(In x);
// Integers and booleans become floats of the default type.
Tensor Real(In x);
// The type in which an op on these computes.
at::ScalarType CommonType(at::TensorList operands);

// A contiguous copy in float64 on the host, and the way back to floats.
Tensor HostDoubles(In x);
Tensor Like(In values, In like);
inline double* Doubles(In contiguous) { return contiguous.data_ptr<double>(); }

// Broadcasts up to three operands and converts them to `type`, float32 or float64. Value i of the
// result is `formula` of i and their values there, rounded once.
Tensor MapValues(at::TensorList operands, at::ScalarType type,
                 absl::FunctionRef<double(int64_t i, const double* values)> formula);

// Lays the values that `dims` (or all) hold along the rows of a matrix, of which `reduce` gives a
// value for each row.
Tensor ReduceRows(In x, const Ints& dims, bool keep_dims,
                  absl::FunctionRef<Tensor(In rows)> reduce);

// 0, 1 and so on, as int64 on the device of `beside`.
Tensor Counting(int64_t count, In beside);

// The gradients of the first `count` inputs of `forward`, which computes on the host and must use
// no other tensors. It spares a backward op its formula, at the price of a second forward pass.
std::vector<Tensor> Gradients(In grad, List inputs, size_t count,
                              absl::FunctionRef<Tensor(List)> forward);

}  // namespace verbatim::numerics::general

#endif  // VERBATIM_NUMERICS_TORCH_GENERAL_TOOLS_H_

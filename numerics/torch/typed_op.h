// Binds a plain function to an ATen op. Its parameters are those of the op's schema, in order, and
// it may leave off the last ones. The header <ATen/ops/NAME_ops.h> spells the schema out.
//
//   // leaky_relu(Tensor self, Scalar negative_slope) -> Tensor
//   at::Tensor LeakyRelu(const Floats& x, double slope) { return at::where(x > 0, x, x * slope); }
//   const bool kRegistered = RegisterDefinedOps({{"leaky_relu", Typed<LeakyRelu>}});
//
// A parameter is one of the types below, an at::Tensor (which also takes a number or None), an
// at::Scalar or at::ScalarType, a vector of tensors or of bool, an int64_t, double, bool or
// string_view, or an optional of one of these. The result is a tensor, a std::array or std::tuple
// of tensors, OrStock, or void.
#ifndef VERBATIM_NUMERICS_TORCH_TYPED_OP_H_
#define VERBATIM_NUMERICS_TORCH_TYPED_OP_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "numerics/torch/op_call.h"

namespace verbatim::numerics {

// A tensor of float32. The op refuses any other.
struct Floats : at::Tensor {};
// The same, but undefined for None.
struct OptionalFloats : at::Tensor {};
// A tensor of float32 or float64.
struct Reals : at::Tensor {};
// Empty for None.
using Ints = std::vector<int64_t>;
struct Unused {};
// For an argument of which it only matters whether it is None.
struct Given {
  bool given;
};

// A tensor that the op changes in a few places, so that its in-place form should spare the copy.
struct Updated : at::Tensor {
  at::Tensor Writable() const { return in_place ? at::Tensor(*this) : clone(); }

  bool in_place;
};

// A `Generator?` argument.
struct Randomness {
  std::optional<RandomStream> Next() const { return call.NextStream(argument); }

  const OpCall& call;
  int argument;
};

// Without a value, LibTorch's own kernel runs.
using OrStock = std::optional<at::Tensor>;

inline Floats AsFloats(const at::Tensor& tensor) {
  if (tensor.scalar_type() != at::kFloat || tensor.layout() != at::kStrided)
    Refuse(std::string("on ") + c10::toString(tensor.scalar_type()));
  return {tensor};
}

inline Reals AsReals(const at::Tensor& tensor) {
  return {tensor.scalar_type() == at::kDouble ? tensor : AsFloats(tensor)};
}

namespace typed_op_internal {

template <typename T>
T Read(const OpCall& call, int i) {
  if constexpr (std::is_same_v<T, Unused>)
    return {};
  else if constexpr (std::is_same_v<T, Given>)
    return {call.Has(i)};
  else if constexpr (std::is_same_v<T, Floats>)
    return {call.Floats(i)};
  else if constexpr (std::is_same_v<T, OptionalFloats>)
    return {call.Has(i) ? call.Floats(i) : at::Tensor()};
  else if constexpr (std::is_same_v<T, at::Tensor>)
    return call.Operand(i);
  else if constexpr (std::is_same_v<T, Reals>)
    return AsReals(call.Tensor(i));
  else if constexpr (std::is_same_v<T, Updated>)
    return {call.Tensor(i), call.IsWritten(i)};
  else if constexpr (std::is_same_v<T, Randomness>)
    return {call, i};
  else if constexpr (std::is_same_v<T, at::Scalar>)
    return call.Scalar(i);
  else if constexpr (std::is_same_v<T, at::ScalarType>)
    return static_cast<T>(call.Int(i));
  else if constexpr (std::is_same_v<T, std::vector<at::Tensor>>)
    return call.Tensors(i);
  else if constexpr (std::is_same_v<T, Ints>)
    return call.Has(i) ? call.Ints(i) : Ints();
  else if constexpr (std::is_same_v<T, std::vector<bool>>)
    return call.Bools(i);
  else if constexpr (std::is_same_v<T, int64_t>)
    return call.Int(i);
  else if constexpr (std::is_same_v<T, double>)
    return call.Number(i);
  else if constexpr (std::is_same_v<T, bool>)
    return call.Bool(i);
  else if constexpr (std::is_same_v<T, std::string_view>)
    return call.String(i);
  else
    return call.Has(i) ? T(Read<typename T::value_type>(call, i)) : std::nullopt;
}

inline void Finish(OpCall& call, const at::Tensor& result) { call.Return({result}); }
inline void Finish(OpCall& call, const OrStock& result) {
  result ? call.Return({*result}) : call.RunStock();
}
template <typename Several>
  requires(std::tuple_size<Several>::value > 0)
void Finish(OpCall& call, const Several& results) {
  std::apply([&](const auto&... each) { call.Return({each...}); }, results);
}

template <typename Result, typename... Parameters>
void Call(Result (*kernel)(Parameters...), OpCall& call) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    if constexpr (std::is_void_v<Result>) {
      kernel(Read<std::decay_t<Parameters>>(call, kIndex)...);
      call.Return({});
    } else {
      Finish(call, kernel(Read<std::decay_t<Parameters>>(call, kIndex)...));
    }
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace typed_op_internal

template <auto kKernel>
void Typed(OpCall& call) {
  typed_op_internal::Call(kKernel, call);
}

// The same for a lambda, as an entry of a table.
template <typename Lambda>
PortableOp Op(const char* name, Lambda /*kernel*/,
              std::source_location place = std::source_location::current()) {
  return {name, [](OpCall& call) { typed_op_internal::Call(+Lambda(), call); }, place};
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_TYPED_OP_H_

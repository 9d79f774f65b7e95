// Binds a plain function to an ATen op. Its parameters are those of the op's schema, in order, and
// it may leave off the last ones. The header <ATen/ops/NAME_ops.h> spells the schema out.
//
//   // leaky_relu(Tensor self, Scalar negative_slope) -> Tensor
//   at::Tensor LeakyRelu(const Floats& x, double slope) { return at::where(x > 0, x, x * slope); }
//   const bool kRegistered = RegisterDefinedOps({{"leaky_relu", Typed<LeakyRelu>}});
//
// A parameter is one of the types below, an at::Tensor, a vector of tensors or of bool, an int64_t,
// double, bool or string_view, or an optional of a number. The result is a tensor, a std::array of
// tensors, or OrStock.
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
// Empty for None.
using Ints = std::vector<int64_t>;
struct Unused {};
// For an argument of which it only matters whether it is None.
struct Given {
  bool given;
};

// Without a value, LibTorch's own kernel runs.
using OrStock = std::optional<at::Tensor>;

// As OpCall::Refuse, from anywhere within a typed kernel.
struct Unsupported {
  std::string circumstance;
};
[[noreturn]] inline void Refuse(std::string circumstance) {
  throw Unsupported{std::move(circumstance)};  // NOLINT(bugprone-std-exception-baseclass)
}

inline Floats AsFloats(const at::Tensor& tensor) {
  if (tensor.scalar_type() != at::kFloat)
    Refuse(std::string("on ") + c10::toString(tensor.scalar_type()));
  return {tensor};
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
    return call.Tensor(i);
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
template <size_t kCount>
void Finish(OpCall& call, const std::array<at::Tensor, kCount>& results) {
  std::apply([&](const auto&... each) { call.Return({each...}); }, results);
}

template <typename Result, typename... Parameters>
void Call(Result (*kernel)(Parameters...), OpCall& call) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    try {
      Finish(call, kernel(Read<std::decay_t<Parameters>>(call, kIndex)...));
    } catch (const Unsupported& unsupported) {
      call.Refuse(unsupported.circumstance);
    }
  }(std::index_sequence_for<Parameters...>());
}

}  // namespace typed_op_internal

template <auto kKernel>
void Typed(OpCall& call) {
  typed_op_internal::Call(kKernel, call);
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_TYPED_OP_H_

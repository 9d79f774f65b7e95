// How a portable kernel is bound to an ATen op. Arguments are numbered as in the op's schema, which
// its header <ATen/ops/NAME_ops.h> spells out.
#ifndef VERBATIM_NUMERICS_TORCH_OP_CALL_H_
#define VERBATIM_NUMERICS_TORCH_OP_CALL_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace c10 {
class OperatorHandle;
struct IValue;
}  // namespace c10

namespace verbatim::numerics {

class OpCall {
 public:
  OpCall(const c10::OperatorHandle& op, c10::DispatchKeySet keys, std::vector<c10::IValue>& stack);

  // False for None and for an undefined tensor.
  bool Has(int argument) const;
  const at::Tensor& Tensor(int argument) const;
  // The same, refusing all but float32.
  const at::Tensor& Floats(int argument) const;
  // Also for a ScalarType.
  int64_t Int(int argument) const;
  std::vector<int64_t> Ints(int argument) const;
  double Number(int argument) const;
  bool IsInt(int argument) const;
  bool Bool(int argument) const;
  std::string_view String(int argument) const;
  // The dtypes of all tensor arguments.
  std::vector<at::ScalarType> TensorTypes() const;

  // A kernel ends with exactly one of these three.
  void Return(std::initializer_list<at::Tensor> results);
  void RunStock();
  // `circumstance` follows the op's name in the message, as in "with alpha other than 1".
  [[noreturn]] void Refuse(std::string_view circumstance) const;

 private:
  const c10::IValue& Argument(int argument) const;

  const c10::OperatorHandle& op_;
  c10::DispatchKeySet keys_;
  std::vector<c10::IValue>& stack_;
};

// A kernel runs outside the scope and outside autograd: the ops that it calls are stock ones, so it
// may use them only to allocate, view and copy.
struct PortableOp {
  const char* name;  // With its overload, as in "add.Tensor".
  void (*kernel)(OpCall& call);
};

// Call before main(). Always returns true.
bool RegisterPortableOps(std::initializer_list<PortableOp> ops);

// Of a contiguous float32 tensor.
inline float* Data(const at::Tensor& tensor) { return tensor.data_ptr<float>(); }
inline std::span<float> Values(const at::Tensor& tensor) {
  return {Data(tensor), static_cast<size_t>(tensor.numel())};
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_OP_CALL_H_

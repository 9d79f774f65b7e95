// How a portable kernel is bound to an ATen op. Arguments are numbered as in the op's schema, which
// its header <ATen/ops/NAME_ops.h> spells out.
#ifndef VERBATIM_NUMERICS_TORCH_OP_CALL_H_
#define VERBATIM_NUMERICS_TORCH_OP_CALL_H_

#include <ATen/core/Tensor.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numerics/parallel.h"
#include "numerics/random.h"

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
  // Whether the op writes to it, as an in-place form does.
  bool IsWritten(int argument) const;
  // A tensor or a number as a tensor, which is undefined for None.
  at::Tensor Operand(int argument) const;
  // A list of tensors, undefined where it holds None.
  std::vector<at::Tensor> Tensors(int argument) const;
  // Also for a ScalarType or a MemoryFormat.
  int64_t Int(int argument) const;
  std::vector<int64_t> Ints(int argument) const;
  at::Scalar Scalar(int argument) const;
  double Number(int argument) const;
  bool IsInt(int argument) const;
  bool Bool(int argument) const;
  std::vector<bool> Bools(int argument) const;
  std::string_view String(int argument) const;
  // PortableScope::NextStream for a `Generator?` argument.
  std::optional<RandomStream> NextStream(int argument) const;
  // The dtypes of all tensor arguments.
  std::vector<at::ScalarType> TensorTypes() const;

  // A kernel ends with exactly one of these four.
  void Return(std::initializer_list<at::Tensor> results);
  void ReturnBool(bool result);
  void RunStock();
  // `circumstance` follows the op's name in the message, as in "with alpha other than 1".
  [[noreturn]] void Refuse(std::string_view circumstance) const;

  // After Return() or RunStock(), the last result.
  const at::Tensor& Result() const;

 private:
  const c10::IValue& Argument(int argument) const;

  const c10::OperatorHandle& op_;
  c10::DispatchKeySet keys_;
  std::vector<c10::IValue>& stack_;
};

// As OpCall::Refuse, from anywhere within a kernel.
struct Unsupported {
  std::string circumstance;
};
[[noreturn]] inline void Refuse(std::string circumstance) {
  throw Unsupported{std::move(circumstance)};  // NOLINT(bugprone-std-exception-baseclass)
}

// An op's in-place and `out` forms, such as "relu_", need no entry: the result is copied there.
struct PortableOp {
  const char* name;  // With its overload, as in "add.Tensor", or "add.*" for all.
  void (*kernel)(OpCall& call);
  std::source_location place = std::source_location::current();
};

// Call these before main(). They always return true. A kernel from outside numerics/torch takes the
// place of Verbatim's own.
//
// A kernel runs outside the scope and outside autograd: the ops that it calls are stock ones, so it
// may use them only to allocate, view and copy. Its tensors are on the host; those of a run on a
// GPU are copied there and back.
bool RegisterPortableOps(std::initializer_list<PortableOp> ops);
bool RegisterPortableOps(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                         std::source_location place = std::source_location::current());
// The same for a kernel that also takes tensors on the GPU. If any is there then all are, except
// that integer indices and wrapped numbers may be on the host.
bool RegisterOpsForAnyDevice(std::initializer_list<PortableOp> ops);
bool RegisterOpsForAnyDevice(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                             std::source_location place = std::source_location::current());
// A definition runs outside autograd but within the scope: it is written in other portable ops.
bool RegisterDefinedOps(std::initializer_list<PortableOp> ops);

// A definition that takes what an op's other entry refuses, if it has one. Its tensors are dense,
// and neither complex nor of half precision.
bool RegisterGeneralOps(std::initializer_list<PortableOp> ops);
bool RegisterGeneralOps(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                        std::source_location place = std::source_location::current());
// The same for complex numbers too.
bool RegisterComplexOps(std::initializer_list<PortableOp> ops);
// Ops that LibTorch itself writes in other ops, without arithmetic of their own.
bool RegisterCompositeOps(std::initializer_list<const char*> names,
                          std::source_location place = std::source_location::current());

// Within it this thread's ops are stock ones, and use no other thread. With more, the order of
// their writes to one place would be a matter of chance.
class StockScope {
 public:
  StockScope();
  ~StockScope();
  StockScope(const StockScope&) = delete;
  StockScope& operator=(const StockScope&) = delete;

 private:
  bool was_within_;
  int threads_;
};

// Gives the code of a custom autograd function a kernel's surroundings.
class KernelScope {
 public:
  KernelScope();

 private:
  c10::impl::ExcludeDispatchKeyGuard guard_;
  StockScope stock_;
  DefaultFloatingPoint rounding_;
};

// Of a contiguous float32 tensor.
inline float* Data(const at::Tensor& tensor) { return tensor.data_ptr<float>(); }
inline std::span<float> Values(const at::Tensor& tensor) {
  return {Data(tensor), static_cast<size_t>(tensor.numel())};
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_OP_CALL_H_

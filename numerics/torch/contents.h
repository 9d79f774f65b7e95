// What a call's arguments hold besides dense tensors of float32, float64, integers and booleans.
#ifndef VERBATIM_NUMERICS_TORCH_CONTENTS_H_
#define VERBATIM_NUMERICS_TORCH_CONTENTS_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <span>
#include <vector>

namespace verbatim::numerics {

struct Contents {
  // Of the arguments at the top of the stack.
  Contents(const c10::FunctionSchema& schema, const std::vector<c10::IValue>& stack) {
    const auto arguments = std::span(stack).last(schema.arguments().size());
    for (const c10::IValue& argument : arguments) Note(argument);
    if (const auto dtype = schema.argumentIndexWithName("dtype");
        dtype && arguments[*dtype].isInt())
      Note(arguments[*dtype].toScalarType());
  }

  void Note(const c10::IValue& value) {
    complex |= value.isComplexDouble();
    if (value.isList()) {
      for (const c10::IValue& item : value.toListRef()) Note(item);
    }
    if (!value.isTensor() || !value.toTensor().defined()) return;
    const at::Tensor& tensor = value.toTensor();
    Note(tensor.scalar_type());
    not_dense |= tensor.layout() != at::kStrided || tensor.is_quantized();
  }

  void Note(at::ScalarType type) {
    narrow |= c10::isReducedFloatingType(type) || type == at::kComplexHalf;
    complex |= c10::isComplexType(type);
  }

  bool narrow = false;
  bool complex = false;
  bool not_dense = false;
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_CONTENTS_H_

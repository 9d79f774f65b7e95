// LibTorch works out most ops' shapes, types and strides for any device, and then calls their `out`
// forms. So those are what is written here, and results are laid out as they are on the host.
#include "numerics/torch/gpu_exact_ops.h"

#include <ATen/ScalarOps.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/result_type.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "numerics/cuda/exact.h"

namespace verbatim::numerics {
namespace {

using cuda::Exact;
using Arguments = std::span<const c10::IValue>;

std::optional<cuda::Type> TypeOf(at::ScalarType type) {
  static constexpr std::array kTypes = {at::kBool, at::kByte,  at::kInt,
                                        at::kLong, at::kFloat, at::kDouble};
  const auto* found = std::ranges::find(kTypes, type);
  if (found == kTypes.end()) return std::nullopt;
  return static_cast<cuda::Type>(found - kTypes.begin());
}

at::Tensor AsTensor(const c10::IValue& value) {
  return value.isTensor() ? value.toTensor() : at::native::wrapped_scalar_tensor(value.toScalar());
}

// An input on the host must be a single number. `out` may be undefined, and is returned; the result
// is undefined if the GPU cannot do this.
at::Tensor Compute(Exact op, at::ScalarType in, const at::Tensor& out,
                   std::initializer_list<at::Tensor> inputs) {
  if (!TypeOf(in) || (out.defined() && (out.is_cpu() || !TypeOf(out.scalar_type())))) return {};
  // The kernel computes all integers in 64 bits, so it cannot narrow an input first.
  const bool narrow = in == at::kBool || in == at::kByte || in == at::kInt;
  at::TensorIteratorConfig config;
  config.check_all_same_dtype(false).allow_cpu_scalars(true).check_all_same_device(false);
  if (out.defined()) {
    config.resize_outputs(out.numel() == 0).add_output(out);
  } else {
    config.declare_static_dtype_and_device(in, inputs.begin()[0].device()).add_output(out);
  }
  for (const at::Tensor& input : inputs) {
    const at::ScalarType type = input.scalar_type();
    if (!TypeOf(type) || (input.is_cpu() && input.dim() > 0) ||
        (narrow && type != in && type != at::kBool)) {
      return {};
    }
    config.add_const_input(input);
  }
  const at::TensorIterator iterator = config.build();
  if (iterator.ndim() > cuda::kMostDims) return {};
  cuda::ExactOp exact = {op, *TypeOf(in), iterator.ndim(), {}, {}};
  std::ranges::copy(iterator.shape(), exact.sizes.begin());
  for (int i = 0; i < iterator.ntensors(); ++i) {
    const at::Tensor& tensor = iterator.tensor(i);
    // where() has its condition first.
    cuda::ExactOperand& operand =
        exact.operands[op == Exact::kWhere && i > 0 ? (i + 1) % 3 + 1 : i];
    operand.type = *TypeOf(tensor.scalar_type());
    if (tensor.is_cpu()) {
      tensor.is_floating_point() ? void(operand.real = tensor.item<double>())
                                 : void(operand.whole = tensor.item<int64_t>());
      continue;
    }
    operand.data = iterator.data_ptr(i);
    for (int dim = 0; dim < exact.dims; ++dim) {
      operand.strides[dim] = iterator.strides(i)[dim] / tensor.element_size();
    }
  }
  cuda::Apply(exact);
  return iterator.output();
}

at::Tensor Binary(Exact op, const at::Tensor& a, const at::Tensor& b, const at::Tensor& out) {
  const at::ScalarType in = at::result_type(a, b);
  const bool whole = c10::isIntegralType(in, /*includeBool=*/true);
  return Compute(op, op == Exact::kDivide && whole ? at::kFloat : in, out, {a, b});
}

// Each returns the op's one result, or an undefined tensor.
using Kernel = at::Tensor (*)(Arguments);

// The scope has refused every alpha but 1.
template <Exact kOp, bool kSwapped = false>
at::Tensor OfTwo(Arguments a) {
  return Binary(kOp, AsTensor(a[kSwapped]), AsTensor(a[!kSwapped]), a.back().toTensor());
}

template <Exact kOp>
at::Tensor OfOne(Arguments a) {
  return Compute(kOp, a[0].toTensor().scalar_type(), a[1].toTensor(), {a[0].toTensor()});
}

at::Tensor Reciprocal(Arguments a) {
  return Binary(Exact::kDivide, AsTensor(1), a[0].toTensor(), a[1].toTensor());
}

at::Tensor SubtractFrom(Arguments a) { return a[1].toTensor().sub(a[0].toTensor()); }
at::Tensor IsNan(Arguments a) { return a[0].toTensor().ne(a[0].toTensor()); }

at::Tensor IsNegativeInfinity(Arguments a) {
  if (!a[0].toTensor().is_floating_point()) return {};
  return Binary(Exact::kEqual, a[0].toTensor(), AsTensor(-std::numeric_limits<double>::infinity()),
                a[1].toTensor());
}

at::Tensor Not(Arguments a) {
  return Binary(Exact::kEqual, a[0].toTensor(), AsTensor(false), a[1].toTensor());
}

// Of two masks.
template <Exact kOp>
at::Tensor Logical(Arguments a) {
  return at::result_type(a[0].toTensor(), a[1].toTensor()) == at::kBool ? OfTwo<kOp>(a)
                                                                        : at::Tensor();
}

at::Tensor Clamp(Arguments a) {
  const at::Tensor& out = a[3].toTensor();
  if (a[0].toTensor().scalar_type() != at::kFloat) return {};
  at::Tensor x = a[0].toTensor();
  if (!a[1].isNone()) x = Binary(Exact::kLarger, x, AsTensor(a[1]), out);
  return a[2].isNone() || !x.defined() ? x : Binary(Exact::kSmaller, x, AsTensor(a[2]), out);
}

at::Tensor Where(Arguments a) {
  if (a[0].toTensor().scalar_type() != at::kBool || a[0].toTensor().is_cpu()) return {};
  return Compute(Exact::kWhere, at::result_type(a[1].toTensor(), a[2].toTensor()), {},
                 {a[0].toTensor(), a[1].toTensor(), a[2].toTensor()});
}

// The host checks that a number fits the type.
at::Tensor NumberFor(const at::Tensor& self, const c10::IValue& number) {
  return at::detail::scalar_tensor_static(number.toScalar(), self.scalar_type(), at::kCPU);
}

at::Tensor MaskedFill(Arguments a) {
  const at::Tensor& self = a[0].toTensor();
  if (a[1].toTensor().scalar_type() != at::kBool) return {};
  return Compute(Exact::kWhere, self.scalar_type(), self,
                 {a[1].toTensor(), NumberFor(self, a[2]), self});
}

at::Tensor Fill(Arguments a) {
  const at::Tensor& self = a[0].toTensor();
  const at::Tensor number = NumberFor(self, a.size() > 1 ? a[1] : 0);
  return self.numel() == 0 ? self : Compute(Exact::kCopy, self.scalar_type(), self, {number});
}

// argmax, amax, any and their opposites, along one dimension of floats or of a mask.
template <bool kSmallest, bool kPlaces>
at::Tensor Extreme(Arguments a) {
  const at::Tensor& x = a[0].toTensor();
  const at::Tensor& out = a[3].toTensor();
  const bool one_dim = a[1].isInt() || (a[1].isIntList() && a[1].toIntList().size() == 1);
  if (!one_dim || x.numel() == 0 || x.dim() == 0 ||
      (x.scalar_type() != at::kBool && x.scalar_type() != at::kFloat) ||
      (!kPlaces && x.scalar_type() != out.scalar_type())) {
    return {};
  }
  const int64_t dim = a[1].isInt() ? a[1].toInt() : a[1].toIntList().get(0);
  const at::Tensor rows = x.movedim(dim, -1).to(at::kFloat).contiguous();
  const at::Tensor values = rows.new_empty(out.sizes());
  const at::Tensor places = rows.new_empty(out.sizes(), at::kLong);
  cuda::Apply(cuda::RowExtremes{out.numel(), rows.size(-1), kSmallest, rows.const_data_ptr<float>(),
                                values.data_ptr<float>(), places.data_ptr<int64_t>()});
  return out.copy_(kPlaces ? places : values);
}

std::unordered_map<c10::OperatorHandle, Kernel> MakeTable() {
  using enum Exact;
  std::vector<std::pair<std::string, Kernel>> kernels = {
      {"abs.out", OfOne<kAbs>},
      {"add.out", OfTwo<kAdd>},
      {"all.out", Extreme<true, false>},
      {"amax.out", Extreme<false, false>},
      {"amin.out", Extreme<true, false>},
      {"any.out", Extreme<false, false>},
      {"argmax.out", Extreme<false, true>},
      {"argmin.out", Extreme<true, true>},
      {"bitwise_and.Tensor_out", Logical<kSmaller>},
      {"bitwise_or.Tensor_out", Logical<kLarger>},
      {"clamp.out", Clamp},
      {"clamp_max.out", OfTwo<kSmaller>},
      {"clamp_min.out", OfTwo<kLarger>},
      {"div.out", OfTwo<kDivide>},
      {"fill_.Scalar", Fill},
      {"isnan", IsNan},
      {"isneginf.out", IsNegativeInfinity},
      {"logical_and.out", Logical<kSmaller>},
      {"logical_not.out", Not},
      {"logical_or.out", Logical<kLarger>},
      {"masked_fill_.Scalar", MaskedFill},
      {"maximum.out", OfTwo<kLarger>},
      {"minimum.out", OfTwo<kSmaller>},
      {"mul.out", OfTwo<kTimes>},
      {"neg.out", OfOne<kNegate>},
      {"reciprocal.out", Reciprocal},
      {"rsub.Tensor", SubtractFrom},
      {"sgn.out", OfOne<kSign>},
      {"sign.out", OfOne<kSign>},
      {"sub.out", OfTwo<kSubtract>},
      {"where.self", Where},
      {"zero_", Fill},
  };
  for (const std::string form : {".Scalar_out", ".Tensor_out"}) {
    kernels.insert(kernels.end(), {{"eq" + form, OfTwo<kEqual>},
                                   {"ne" + form, OfTwo<kUnequal>},
                                   {"lt" + form, OfTwo<kLess>},
                                   {"le" + form, OfTwo<kAtMost>},
                                   {"gt" + form, OfTwo<kLess, true>},
                                   {"ge" + form, OfTwo<kAtMost, true>}});
  }
  std::unordered_map<c10::OperatorHandle, Kernel> table;
  for (const auto& [name, kernel] : kernels) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(name, '.');
    table.emplace(c10::Dispatcher::singleton().findSchemaOrThrow(("aten::" + parts.first).c_str(),
                                                                 parts.second.c_str()),
                  kernel);
  }
  return table;
}

}  // namespace

bool RunExactlyOnGpu(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
  static const auto* const table = new auto(MakeTable());
  const auto found = table->find(op);
  if (found == table->end()) return false;
  const size_t count = op.schema().arguments().size();
  at::Tensor result = found->second(std::span(stack).last(count));
  if (!result.defined()) return false;
  torch::jit::drop(stack, count);
  stack.emplace_back(std::move(result));
  return true;
}

void CopyOnGpu(const at::Tensor& to, const at::Tensor& from) {
  if (to.numel() == 0 || Compute(Exact::kCopy, from.scalar_type(), to, {from}).defined()) return;
  // Else copying through the host would come back here.
  TORCH_CHECK(to.is_non_overlapping_and_dense() && from.is_non_overlapping_and_dense(),
              "a GPU cannot copy a part of a tensor of ", from.scalar_type(), " with ", from.dim(),
              " dimensions to one of ", to.scalar_type(), "; use --device cpu");
  to.copy_(from.cpu());
}

}  // namespace verbatim::numerics

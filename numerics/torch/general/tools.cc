#include "numerics/torch/general/tools.h"

#include <ATen/ExpandUtils.h>
#include <ATen/WrapDimUtilsMulti.h>
#include <ATen/native/TypeProperties.h>
#include <torch/csrc/autograd/autograd.h>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "numerics/parallel.h"

namespace verbatim::numerics::general {
namespace {

template <typename Value>
void MapTyped(List operands, In out, absl::FunctionRef<double(int64_t, const double*)> formula) {
  std::vector<std::pair<const Value*, int64_t>> sources;
  sources.reserve(operands.size());
  for (In x : operands) sources.emplace_back(x.const_data_ptr<Value>(), x.numel() == 1 ? 0 : 1);
  auto* const results = out.data_ptr<Value>();
  ParallelRanges(out.numel(), 32, [&](int64_t begin, int64_t end) {
    std::array<double, 3> values = {};
    for (int64_t i = begin; i < end; ++i) {
      for (size_t k = 0; k < sources.size(); ++k)
        values[k] = sources[k].first[i * sources[k].second];
      results[i] = static_cast<Value>(formula(i, values.data()));
    }
  });
}

}  // namespace

bool IsWhole(In x) { return c10::isIntegralType(x.scalar_type(), /*includeBool=*/true); }

Tensor Real(In x) { return IsWhole(x) ? x.to(c10::get_default_dtype_as_scalartype()) : x; }

at::ScalarType CommonType(at::TensorList operands) { return at::native::result_type(operands); }

Tensor HostDoubles(In x) {
  return x.to(at::kCPU, at::kDouble, /*non_blocking=*/false, /*copy=*/true,
              at::MemoryFormat::Contiguous);
}

Tensor Like(In values, In like) {
  TORCH_CHECK(like.is_floating_point(), "this op needs floats, and not ", like.scalar_type());
  return values.to(like.device(), like.scalar_type()).contiguous();
}

Tensor MapValues(at::TensorList operands, at::ScalarType type,
                 absl::FunctionRef<double(int64_t i, const double* values)> formula) {
  if (type != at::kFloat && type != at::kDouble) Refuse(std::string("in ") + c10::toString(type));
  Ints shape;
  at::Device device = at::kCPU;
  for (In x : operands) {
    shape = at::infer_size(shape, x.sizes());
    if (!x.is_cpu()) device = x.device();
  }
  std::vector<Tensor> laid_out;
  for (In x : operands) {
    const Tensor converted = x.to(at::kCPU, type);
    laid_out.push_back(x.numel() == 1 ? converted : converted.expand(shape).contiguous());
  }
  const Tensor out = at::empty(shape, type);
  (type == at::kFloat ? MapTyped<float> : MapTyped<double>)(laid_out, out, formula);
  return out.to(device);
}

Tensor ReduceRows(In x, const Ints& dims, bool keep_dims,
                  absl::FunctionRef<Tensor(In rows)> reduce) {
  const auto listed = at::dim_list_to_bitset(at::IntArrayRef(dims), x.dim());
  Ints order;
  Ints reduced;
  Ints shape;
  std::array<int64_t, 2> counts = {1, 1};
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    const bool goes = dims.empty() || listed[dim];
    (goes ? reduced : order).push_back(dim);
    counts[goes ? 1 : 0] *= x.size(dim);
    if (!goes || keep_dims) shape.push_back(goes ? 1 : x.size(dim));
  }
  order.insert(order.end(), reduced.begin(), reduced.end());
  return reduce(x.permute(order).reshape(counts)).clone(at::MemoryFormat::Contiguous).view(shape);
}

Tensor Counting(int64_t count, In beside) {
  return at::arange(count, beside.options().dtype(at::kLong));
}

std::vector<Tensor> Gradients(In grad, List inputs, size_t count,
                              absl::FunctionRef<Tensor(List)> forward) {
  const c10::impl::ForceDispatchKeyGuard with_autograd(c10::default_included_set,
                                                       c10::default_excluded_set);
  const at::AutoGradMode recording(true);
  std::vector<Tensor> own;
  std::vector<Tensor> leaves;
  for (In x : inputs) {
    own.push_back(x.defined() ? x.detach().cpu() : x);
    if (own.size() <= count && x.defined()) leaves.push_back(own.back().requires_grad_());
  }
  const Tensor out = forward(own);
  const std::vector<Tensor> found =
      torch::autograd::grad({out}, leaves, {grad.detach().cpu().reshape(out.sizes())}, false, false,
                            /*allow_unused=*/true);
  std::vector<Tensor> grads(count);
  for (size_t i = 0, next = 0; i < count; ++i) {
    if (!inputs[i].defined()) continue;
    grads[i] = found[next].defined() ? Like(found[next], inputs[i]) : at::zeros_like(inputs[i]);
    ++next;
  }
  return grads;
}

}  // namespace verbatim::numerics::general

// at::linear as one op with one node of the backward pass. LibTorch makes a dozen ops and several
// nodes of it, which in a small model cost more than the arithmetic. The bits are those of the ops.
#include "numerics/torch/fused_linear.h"

#include <ATen/ops/linear_native.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>
#include <torch/library.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "numerics/parallel.h"
#include "numerics/torch/backward_node.h"
#include "numerics/torch/dispatch.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/placement.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::autograd::SavedVariable;
using torch::autograd::variable_list;

// Between these numbers of terms, two threads do better with a gradient each than with half of
// both.
constexpr int64_t kLeastTermsSideBySide = 1 << 19;
constexpr int64_t kMostTermsSideBySide = 1 << 23;

// The leading dimensions are the rows.
MatrixView RowsOf(const at::Tensor& contiguous) {
  return {Data(contiguous), contiguous.size(-1), 1};
}

void MultiplyInto(const at::Tensor& out, MatrixView a, MatrixView b, int64_t k,
                  const float* bias = nullptr) {
  const int64_t n = out.size(-1);
  KernelsFor(out).Multiply({out.numel() / n, n, k, a, b, Data(out), n, bias}, {});
}

// Its edges lead to the input, the weight and the bias.
class LinearBackward final : public torch::autograd::Node {
 public:
  LinearBackward(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias)
      : Node(torch::autograd::collect_next_edges(x, weight, bias)),
        x_(x, /*is_output=*/false),
        weight_(weight, /*is_output=*/false) {}

  std::string name() const override { return "LinearBackward"; }

  void release_variables() override {
    x_.reset_data();
    weight_.reset_data();
  }

 protected:
  variable_list apply(variable_list&& grads) override {
    const at::Tensor given = std::move(grads)[0];
    if (!given.defined()) return variable_list(num_outputs());
    const at::Tensor x = x_.unpack();
    const at::Tensor weight = weight_.unpack();
    // A gradient that is itself differentiated needs ops that autograd can follow.
    if (at::GradMode::is_enabled()) {
      const at::Tensor rows = given.flatten(0, -2);
      return {given.matmul(weight), rows.t().mm(x.flatten(0, -2)), rows.sum(0)};
    }
    const KernelScope scope;
    const at::Tensor grad = Contiguous(given);
    const int64_t outputs = grad.size(-1);
    const int64_t rows = grad.numel() / outputs;
    const auto wanted = [&](size_t edge, at::IntArrayRef shape) {
      return task_should_compute_output(edge) ? EmptyFloats(shape, grad) : at::Tensor();
    };
    variable_list results = {wanted(0, x.sizes()), wanted(1, weight.sizes()), wanted(2, outputs)};
    const auto differentiate = [&](int64_t part) {
      if (part == 0) {
        if (results[0].defined()) MultiplyInto(results[0], RowsOf(grad), RowsOf(weight), outputs);
        if (results[2].defined())
          KernelsFor(grad).SumColumns(1, rows, outputs, Data(grad), Data(results[2]));
      } else if (results[1].defined()) {
        MultiplyInto(results[1], RowsOf(grad).Transposed(), RowsOf(x), rows);
      }
    };
    const int64_t terms = rows * weight.numel();
    if (grad.is_cpu() && UsableThreads() == 2 && results[0].defined() && results[1].defined() &&
        terms >= kLeastTermsSideBySide && terms <= kMostTermsSideBySide) {
      ParallelFor(2, differentiate);
    } else {
      differentiate(0);
      differentiate(1);
    }
    return results;
  }

 private:
  SavedVariable x_;
  SavedVariable weight_;
};

bool Suits(const at::Tensor& t) {
  return IsPlain(t) && t.is_contiguous() && t.numel() > 0 && SuitsOwnNode(t);
}

const bool kFusedLinear =
    OnFirstScope([] { AboveAutograd().impl("linear", TORCH_FN(FusedLinear)); });

}  // namespace

at::Tensor FusedLinear(const at::Tensor& x, const at::Tensor& weight,
                       const std::optional<at::Tensor>& given_bias) {
  const at::Tensor bias = given_bias.value_or(at::Tensor());
  if (!PortableScope::Active() || !Suits(x) || !Suits(weight) || x.dim() < 2 || weight.dim() != 2 ||
      x.size(-1) != weight.size(1) ||
      (bias.defined() && (!Suits(bias) || bias.sizes() != weight.sizes().slice(0, 1)))) {
    return at::native::linear(x, weight, given_bias);
  }
  const bool on_host = x.is_cpu() && weight.is_cpu() && (!bias.defined() || bias.is_cpu());
  if (!on_host && (x.is_cpu() || weight.is_cpu() || (bias.defined() && bias.is_cpu()))) {
    return FusedLinear(x.to(GpuDevice()), weight.to(GpuDevice()),
                       bias.defined() ? bias.to(GpuDevice()) : bias);
  }
  const DefaultFloatingPoint rounding;
  at::DimVector shape(x.sizes());
  shape.back() = weight.size(0);
  at::Tensor out = EmptyFloats(shape, x);
  MultiplyInto(out, RowsOf(x), RowsOf(weight).Transposed(), weight.size(1),
               bias.defined() ? Data(bias) : nullptr);
  if (torch::autograd::compute_requires_grad(x, weight, bias)) {
    torch::autograd::set_history(out, MakeNode<LinearBackward>(x, weight, bias));
  }
  return out;
}

}  // namespace verbatim::numerics

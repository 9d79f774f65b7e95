#include "numerics/torch/logits_gradient.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/Reduction.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/log_sigmoid.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>
#include <torch/library.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "numerics/torch/backward_node.h"
#include "numerics/torch/dispatch.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

// The logits, the target, the weight and the weight of positive examples.
using LogitsArguments = std::array<at::Tensor, 4>;

// Its edges lead to the logits and the target.
class LogitsBackward final : public torch::autograd::Node {
 public:
  LogitsBackward(const LogitsArguments& arguments, int64_t reduction)
      : Node(torch::autograd::collect_next_edges(arguments[0], arguments[1])),
        reduction_(reduction) {
    for (const at::Tensor& argument : arguments) saved_.emplace_back(argument, /*is_output=*/false);
  }

  std::string name() const override { return "BinaryCrossEntropyWithLogitsBackward"; }

  void release_variables() override {
    for (torch::autograd::SavedVariable& saved : saved_) saved.reset_data();
  }

 protected:
  torch::autograd::variable_list apply(torch::autograd::variable_list&& grads) override {
    const at::Tensor grad = std::move(grads)[0];
    torch::autograd::variable_list results(num_outputs());
    if (!grad.defined()) return results;
    const at::Tensor logits = saved_[0].unpack();
    const at::Tensor target = saved_[1].unpack();
    const at::Tensor weight = saved_[2].unpack();
    const at::Tensor positive = saved_[3].unpack();
    const auto chained = [&](const at::Tensor& slopes) {
      const at::Tensor terms = weight.defined() ? slopes * grad * weight : slopes * grad;
      return reduction_ == at::Reduction::Mean ? terms / logits.numel() : terms;
    };
    if (task_should_compute_output(0)) {
      const at::Tensor share = positive.defined() ? positive * target : target;
      const at::Tensor p = logits.sigmoid();
      results[0] = chained((positive.defined() ? (share + 1 - target) * p : p) - share);
    }
    if (task_should_compute_output(1)) {
      results[1] = chained(positive.defined()
                               ? at::log_sigmoid(-logits) - (at::log_sigmoid(logits) * positive)
                               : -logits);
    }
    return results;
  }

 private:
  std::vector<torch::autograd::SavedVariable> saved_;
  int64_t reduction_;
};

class LogitsAboveAutograd final : public c10::OperatorKernel {
 public:
  explicit LogitsAboveAutograd(c10::DispatchKey key)
      : stock_(c10::Dispatcher::singleton()
                   .findSchemaOrThrow("aten::binary_cross_entropy_with_logits", "")
                   .getComputedKernelForDispatchKey(key)) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                  std::vector<c10::IValue>* stack) const {
    OpCall call(op, keys, *stack);
    const LogitsArguments in = {call.Operand(0), call.Operand(1), call.Operand(2), call.Operand(3)};
    // LibTorch says why the weights can have no gradient.
    if (!PortableScope::Active() || !torch::autograd::compute_requires_grad(in[0], in[1]) ||
        torch::autograd::compute_requires_grad(in[2], in[3]) ||
        !std::ranges::all_of(in, SuitsOwnNode)) {
      return stock_.callBoxed(op, keys, stack);
    }
    const int64_t reduction = call.Int(4);
    const at::Tensor loss = [&] {
      const at::AutoDispatchBelowADInplaceOrView below_autograd;
      return at::binary_cross_entropy_with_logits(in[0], in[1], in[2], in[3], reduction);
    }();
    torch::autograd::set_history(loss, MakeNode<LogitsBackward>(in, reduction));
    call.Return({loss});
  }

 private:
  c10::SafeKernelFunction stock_;
};

const bool kLogitsGradient =
    OnFirstScope([] { RegisterLogitsGradient(AboveAutograd(), c10::DispatchKey::AutogradCPU); });

}  // namespace

void RegisterLogitsGradient(torch::Library& library, c10::DispatchKey key) {
  library.impl("binary_cross_entropy_with_logits", torch::CppFunction::makeFromBoxedFunctor(
                                                       std::make_unique<LogitsAboveAutograd>(key)));
}

}  // namespace verbatim::numerics

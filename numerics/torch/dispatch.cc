#include "numerics/torch/dispatch.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/Resize.h>
#include <c10/core/TensorOptions.h>
#include <torch/library.h>
#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/code_digest.h"
#include "numerics/torch/contents.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/op_table.h"
#include "numerics/torch/placement.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using c10::DispatchKey;
using torch::jit::Stack;

std::vector<void (*)()>& Installers() {
  static auto* const installers = new std::vector<void (*)()>;
  return *installers;
}

// Then each of its parts comes to the scope by itself.
bool IsWrittenInOtherOps(const c10::OperatorHandle& op, bool reviewed) {
  return !op.hasKernelForDispatchKey(DispatchKey::CPU) &&
         (op.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd) ||
          (reviewed &&
           (op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd) ||
            op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutogradNonFunctional))));
}

// A view, an op that changes only a tensor's shape, or one that never sees a tensor.
bool ComputesNothing(const c10::OperatorHandle& op) {
  const c10::FunctionSchema& schema = op.schema();
  const auto has_tensors = [](const c10::Argument& a) {
    return a.type()->str().find("Tensor") != std::string::npos;
  };
  if (std::ranges::none_of(schema.arguments(), has_tensors) &&
      std::ranges::none_of(schema.returns(), has_tensors))
    return true;
  return schema.name().starts_with("aten::") &&
         (op.hasTag(at::Tag::inplace_view) ||
          (!schema.returns().empty() && schema.returns()[0].alias_info() != nullptr &&
           !schema.is_mutable()));
}

void CheckIsInTheId(const PortableOp& op) {
  const std::string model = PortableScope::model();
  if (model.empty() || IsSourceOf(model, FileOf(op))) return;
  throw RefusedOp(c10::str("the kernel of aten::", op.name, " in ", FileOf(op),
                           " is not among the sources of [", model,
                           "], so the id would not cover it; add its library to the deps of "
                           "that verbatim_model()"));
}

void Deliver(const at::Tensor& result, const at::Tensor& receiver, bool may_resize) {
  TORCH_CHECK(c10::canCast(result.scalar_type(), receiver.scalar_type()), "result type ",
              result.scalar_type(), " can't be cast to the desired output type ",
              receiver.scalar_type());
  if (may_resize) at::native::resize_output(receiver, result.sizes());
  TORCH_CHECK(result.sizes() == receiver.sizes(), "output with shape ", receiver.sizes(),
              " doesn't match the broadcast shape ", result.sizes());
  const StockScope stock;
  receiver.copy_(result);
}

std::atomic<bool> has_new_ops = true;

// One op's kernel at kScopeKey.
class Route final : public c10::OperatorKernel {
 public:
  explicit Route(const c10::OperatorHandle& op)
      : entries_(EntriesFor(op.schema())), receivers_(Receivers(op.schema())) {
    const c10::FunctionSchema& schema = op.schema();
    if (!schema.name().starts_with("aten::")) return;
    if (op.hasKernelForDispatchKey(kScopeKey))
      dtype_argument_ = schema.argumentIndexWithName("dtype");
    reviewed_ = schema.name().starts_with("aten::_foreach_") || Stem(schema).ends_with("_copy");
    if (entries_[kFirst] != nullptr && entries_[kFirst]->kind == Kind::kComposite) {
      entries_[kFirst] = nullptr;
      reviewed_ = true;
    }
    // A rule for all overloads does not take apart what LibTorch already has.
    if (!IsNamed(schema) && IsWrittenInOtherOps(op, false)) entries_ = {};
  }

  bool IsNeeded(const c10::OperatorHandle& op) const {
    // Only ATen's own kernels at this key are known well enough to be replaced.
    if (op.hasKernelForDispatchKey(kScopeKey) && !dtype_argument_) return false;
    if (entries_[kUsers] != nullptr) return true;
    // An entry without a kernel is for an op that may run as it is.
    if (entries_ != Entries())
      return entries_[kFirst] == nullptr || entries_[kFirst]->op.kernel != nullptr;
    // PyTorch writes the ops of torch_nn in Python, in other ops.
    return !ComputesNothing(op) && !IsWrittenInOtherOps(op, reviewed_) &&
           !op.schema().name().starts_with("torch_nn::");
  }

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) const {
    if (dtype_argument_)
      keys = keys | KeysOfOptions(
                        std::span(*stack).last(op.schema().arguments().size() - *dtype_argument_));
    if (!PortableScope::Active() || keys.has_backend(c10::BackendComponent::MetaBit))
      return op.redispatchBoxed(keys & kBelowScopeKey, stack);
    if (has_new_ops.load(std::memory_order_relaxed)) InterceptNewOps();
    const DefaultFloatingPoint rounding;
    OpCall call(op, keys, *stack);
    if (keys.has(DispatchKey::NestedTensor)) call.Refuse("on nested tensors");
    if (const c10::BackendComponent backend = keys.highestBackendKey();
        backend != c10::BackendComponent::InvalidBit && backend != c10::BackendComponent::CPUBit &&
        backend != kGpu) {
      call.Refuse("on another device than the processor");
    }
    if (entries_[kUsers] != nullptr) {
      CheckIsInTheId(entries_[kUsers]->op);
      return Place(*entries_[kUsers], op, keys, *stack);
    }
    if (entries_[kFirst] != nullptr) {
      try {
        return Place(*entries_[kFirst], op, keys, *stack);
      } catch (const RefusedOp&) {
        if (General(op, *stack) == nullptr) throw;
      }
    }
    if (const Entry* entry = General(op, *stack)) return Place(*entry, op, keys, *stack);
    // Another library's op may get its kernels after it has come here.
    if (!IsWrittenInOtherOps(op, false)) call.Refuse("");
    op.redispatchBoxed(keys & kBelowScopeKey, stack);
  }

 private:
  static constexpr c10::BackendComponent kGpu = c10::BackendComponent::PrivateUse1Bit;

  // What LibTorch's own kernel at kScopeKey does for a factory.
  static c10::DispatchKeySet KeysOfOptions(std::span<const c10::IValue> options) {
    return c10::DispatchKeySet(c10::computeDispatchKey(options[0].toOptional<at::ScalarType>(),
                                                       options[1].toOptional<at::Layout>(),
                                                       options[2].toOptional<at::Device>()));
  }

  const Entry* General(const c10::OperatorHandle& op, const Stack& stack) const {
    const Contents contents(op.schema(), stack);
    if (contents.narrow || contents.not_dense) return nullptr;
    return entries_[contents.complex || entries_[kReal] == nullptr ? kComplex : kReal];
  }

  void Place(const Entry& entry, const c10::OperatorHandle& op, c10::DispatchKeySet keys,
             Stack& stack) const {
    const c10::impl::ExcludeDispatchKeyGuard outside(c10::autograd_dispatch_keyset);
    if (entry.kind == Kind::kDefinition) return Run(entry, op, keys, stack);
    const StockScope stock;
    if (!keys.has_backend(kGpu) || std::string_view(entry.op.name) == "copy_" ||
        (entry.kind == Kind::kKernel && BringToGpu(op.schema(), stack))) {
      return Run(entry, op, keys, stack);
    }
    keys = keys.remove_backend(kGpu).add(DispatchKey::CPU);
    RunOnHost(op.schema(), stack, [&] { Run(entry, op, keys, stack); });
  }

  void Run(const Entry& entry, const c10::OperatorHandle& op, c10::DispatchKeySet keys,
           Stack& stack) const {
    OpCall call(op, keys, stack);
    c10::SmallVector<at::Tensor, 1> receivers;
    for (const int argument : receivers_) receivers.push_back(call.Tensor(argument));
    try {
      entry.op.kernel(call);
    } catch (const Unsupported& unsupported) {
      call.Refuse(unsupported.circumstance);
    }
    const auto results = std::span(stack).last(receivers.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const at::Tensor& result = results[i].toTensor();
      if (result.defined() && !result.is_same(receivers[i]))
        Deliver(result, receivers[i], op.schema().arguments()[receivers_[i]].is_out());
      results[i] = receivers[i];
    }
  }

  Entries entries_;
  bool reviewed_ = false;
  std::vector<int> receivers_;
  std::optional<int> dtype_argument_;  // Of a factory.
};

// The dispatcher is locked while it tells of a new op, so the op's kernel has to wait.
class NewOps final : public c10::OpRegistrationListener {
 public:
  void onOperatorRegistered(const c10::OperatorHandle& op) override {
    const std::scoped_lock lock(mutex_);
    names_.push_back(op.operator_name());
    has_new_ops = true;
  }
  void onOperatorDeregistered(const c10::OperatorHandle& /*op*/) override {}

  // The flag stays set until a call finds none, so other threads wait for the last ones' kernels.
  std::vector<c10::OperatorName> Take() {
    const std::scoped_lock lock(mutex_);
    if (names_.empty()) has_new_ops = false;
    return std::exchange(names_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<c10::OperatorName> names_;
};

// LibTorch warns when a factory's kernel at kScopeKey is replaced.
struct NoWarnings final : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

}  // namespace

void InterceptNewOps() {
  if (!has_new_ops) return;
  static auto* const installing = new std::mutex;
  static auto* const handles = new std::vector<c10::RegistrationHandleRAII>;
  const std::scoped_lock lock(*installing);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  static NewOps* const new_ops = [&] {
    auto listener = std::make_unique<NewOps>();
    NewOps* const kept = listener.get();
    handles->push_back(dispatcher.addRegistrationListener(std::move(listener)));
    for (const auto install : Installers()) install();
    return kept;
  }();
  NoWarnings silence;
  const c10::WarningUtils::WarningHandlerGuard guard(&silence);
  for (const c10::OperatorName& name : new_ops->Take()) {
    const std::optional<c10::OperatorHandle> op = dispatcher.findSchema(name);
    if (!op) continue;
    auto route = std::make_unique<Route>(*op);
    if (!route->IsNeeded(*op)) continue;
    handles->push_back(dispatcher.registerImpl(
        name, kScopeKey, c10::KernelFunction::makeFromBoxedFunctor(std::move(route)), std::nullopt,
        nullptr, "Verbatim"));
  }
}

torch::Library& AboveAutograd() {
  static auto* const library = new torch::Library(torch::Library::IMPL, "aten",
                                                  DispatchKey::AutogradCPU, __FILE__, __LINE__);
  return *library;
}

bool OnFirstScope(void (*install)()) {
  Installers().push_back(install);
  return true;
}

}  // namespace verbatim::numerics

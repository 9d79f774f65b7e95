// The dispatch mode behind portable_scope.h and op_call.h. The two share one file because the
// dispatcher's headers are slow to compile.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/AutogradState.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <unordered_map>

#include "absl/log/absl_check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/code_digest.h"
#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/torch/op_call.h"
#include "numerics/torch/placement.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

// A key that lies below autograd and above every backend, and that eager LibTorch leaves unused.
constexpr c10::DispatchKey kKey = c10::DispatchKey::Fake;
constexpr c10::DispatchKeySet kBelowKey(c10::DispatchKeySet::FULL_AFTER, kKey);

thread_local PortableScope* current_scope = nullptr;

enum class Kind : uint8_t { kHostKernel, kKernel, kDefinition };

struct Entry {
  PortableOp op;
  Kind kind;
  bool is_ours;
  bool copies_back = false;
};

std::vector<Entry>& Registered() {
  static auto* entries = new std::vector<Entry>;
  return *entries;
}

bool Register(std::initializer_list<PortableOp> ops, Kind kind) {
  const std::string_view directory = absl::StripSuffix(__FILE__, "dispatch.cc");
  for (const PortableOp& op : ops)
    Registered().push_back(
        {op, kind, absl::StripPrefix(op.place.file_name(), "./").starts_with(directory)});
  return true;
}

using KernelTable = std::unordered_map<c10::OperatorHandle, Entry>;

std::optional<c10::OperatorHandle> FindOp(std::string_view name, std::string_view suffix) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, '.');
  return c10::Dispatcher::singleton().findSchema(
      {absl::StrCat("aten::", parts.first, suffix), parts.second});
}

const KernelTable& Kernels() {
  static const KernelTable* const table = [] {
    auto* kernels = new KernelTable;
    for (const Entry& entry : Registered()) {
      const auto handle = FindOp(entry.op.name, "");
      ABSL_CHECK(handle.has_value()) << "ATen has no op " << entry.op.name;
      ABSL_CHECK(kernels->emplace(*handle, entry).second) << entry.op.name << " has two kernels";
    }
    for (const Entry& entry : Registered()) {
      if (const auto in_place = FindOp(entry.op.name, "_")) {
        kernels->emplace(*in_place,
                         Entry{entry.op, entry.kind, entry.is_ours, /*copies_back=*/true});
      }
    }
    return kernels;
  }();
  return *table;
}

void Run(const Entry& entry, OpCall call, torch::jit::Stack& stack) {
  const at::Tensor self = entry.copies_back ? call.Tensor(0) : at::Tensor();
  entry.op.kernel(call);
  if (entry.copies_back && !call.Result().is_same(self)) stack.back() = self.copy_(call.Result());
}

void Place(const Entry& entry, const c10::OperatorHandle& op, c10::DispatchKeySet keys,
           torch::jit::Stack& stack) {
  constexpr c10::BackendComponent kGpu = c10::BackendComponent::PrivateUse1Bit;
  const bool is_definition = entry.kind == Kind::kDefinition;
  const c10::impl::ExcludeDispatchKeyGuard outside(
      is_definition ? c10::autograd_dispatch_keyset : c10::autograd_dispatch_keyset.add(kKey));
  if (!keys.has_backend(kGpu) || is_definition || std::string_view(entry.op.name) == "copy_" ||
      (entry.kind == Kind::kKernel && BringToGpu(op.schema(), stack))) {
    return Run(entry, {op, keys, stack}, stack);
  }
  keys = keys.remove_backend(kGpu).add(c10::DispatchKey::CPU);
  RunOnHost(op.schema(), stack, [&] { Run(entry, {op, keys, stack}, stack); });
}

void CheckIsInTheId(const PortableOp& op) {
  const std::string_view model = current_scope == nullptr ? "" : current_scope->model();
  const std::string_view file = absl::StripPrefix(op.place.file_name(), "./");
  if (model.empty() || IsSourceOf(model, file)) return;
  throw RefusedOp(absl::StrCat("the kernel of aten::", op.name, " in ", file,
                               " is not among the sources of [", model,
                               "], so the id would not cover it; add its library to the deps of "
                               "that verbatim_model()"));
}

void Dispatch(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  OpCall call(op, keys, *stack);
  if (const auto found = Kernels().find(op); found != Kernels().end()) {
    if (!found->second.is_ours) CheckIsInTheId(found->second.op);
    Place(found->second, op, keys, *stack);
  } else if (op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd) &&
             !op.hasKernelForDispatchKey(c10::DispatchKey::CPU)) {
    call.RunStock();  // It is written in other ops, each of which comes back here.
  } else {
    call.Refuse("");
  }
}

class BufferAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    if (std::cmp_greater(bytes, BufferBytesLeft())) throw std::bad_alloc();
    void* buffer = bytes == 0 ? nullptr : AllocateBuffer(bytes);
    return {buffer, buffer, FreeBuffer, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return FreeBuffer; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
};

bool PrepareLibTorch() {
  c10::SetCPUAllocator(new BufferAllocator, /*priority=*/1);
  // Stock ops only copy and fill here. Their own threads would fight the pool for its cores.
  at::set_num_threads(1);
  // Some composite ops pick oneDNN or NNPACK by the processor.
  at::globalContext().setUserEnabledMkldnn(false);
  at::globalContext().setUserEnabledNNPACK(false);
  static auto* library = new torch::Library(torch::Library::IMPL, "_", kKey, __FILE__, __LINE__);
  library->fallback(torch::CppFunction::makeFromBoxedFunction<&Dispatch>());
  return true;
}

}  // namespace

PortableScope::PortableScope(std::optional<RandomAddress> address, std::string_view model)
    : address_(address), model_(model) {
  [[maybe_unused]] static const bool prepared = PrepareLibTorch();
  ABSL_CHECK(current_scope == nullptr) << "portable scopes do not nest";
  current_scope = this;
  ResetFloatingPoint();
  // Else LibTorch's engine would take a GPU's backward pass to another thread, outside the scope.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  c10::impl::tls_set_dispatch_key_included(kKey, true);
}

PortableScope::~PortableScope() {
  c10::impl::tls_set_dispatch_key_included(kKey, false);
  current_scope = nullptr;
}

bool PortableScope::Active() { return current_scope != nullptr; }

std::optional<RandomStream> PortableScope::NextStream() {
  if (current_scope == nullptr) throw RefusedOp("a random op ran on a thread of its own");
  std::optional<RandomAddress>& address = current_scope->address_;
  if (!address) return std::nullopt;
  const RandomStream stream(*address);
  ++address->draw;
  return stream;
}

std::vector<std::string> PortableOps() {
  std::vector<std::string> names;
  for (const Entry& entry : Registered()) names.emplace_back(entry.op.name);
  std::ranges::sort(names);
  return names;
}

bool RegisterPortableOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kHostKernel);
}

bool RegisterPortableOps(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                         std::source_location place) {
  for (const char* name : names) RegisterPortableOps({{name, kernel, place}});
  return true;
}

bool RegisterOpsForAnyDevice(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kKernel);
}

bool RegisterOpsForAnyDevice(std::initializer_list<const char*> names, void (*kernel)(OpCall& call),
                             std::source_location place) {
  for (const char* name : names) RegisterOpsForAnyDevice({{name, kernel, place}});
  return true;
}

bool RegisterDefinedOps(std::initializer_list<PortableOp> ops) {
  return Register(ops, Kind::kDefinition);
}

KernelScope::KernelScope() : guard_(c10::autograd_dispatch_keyset_with_ADInplaceOrView.add(kKey)) {}

OpCall::OpCall(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
               std::vector<c10::IValue>& stack)
    : op_(op), keys_(keys), stack_(stack) {}

const c10::IValue& OpCall::Argument(int argument) const {
  return stack_[stack_.size() - op_.schema().arguments().size() + argument];
}

bool OpCall::Has(int argument) const {
  const c10::IValue& value = Argument(argument);
  return value.isTensor() ? value.toTensor().defined() : !value.isNone();
}

const at::Tensor& OpCall::Tensor(int argument) const { return Argument(argument).toTensor(); }

const at::Tensor& OpCall::Floats(int argument) const {
  const at::Tensor& tensor = Tensor(argument);
  if (tensor.scalar_type() != at::kFloat) {
    Refuse(absl::StrCat("on ", c10::toString(tensor.scalar_type())));
  }
  return tensor;
}

std::vector<at::Tensor> OpCall::Tensors(int argument) const {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& item : Argument(argument).toListRef()) {
    tensors.push_back(item.isNone() ? at::Tensor() : item.toTensor());
  }
  return tensors;
}

int64_t OpCall::Int(int argument) const { return Argument(argument).toInt(); }

std::vector<int64_t> OpCall::Ints(int argument) const { return Argument(argument).toIntVector(); }

double OpCall::Number(int argument) const { return Argument(argument).toScalar().toDouble(); }

bool OpCall::IsInt(int argument) const { return Argument(argument).isInt(); }

bool OpCall::Bool(int argument) const { return Argument(argument).toBool(); }

std::vector<bool> OpCall::Bools(int argument) const {
  return Argument(argument).toBoolList().vec();
}

std::string_view OpCall::String(int argument) const { return Argument(argument).toStringView(); }

std::vector<at::ScalarType> OpCall::TensorTypes() const {
  std::vector<at::ScalarType> types;
  for (int i = 0; i < std::ssize(op_.schema().arguments()); ++i) {
    if (Argument(i).isTensor() && Has(i)) types.push_back(Tensor(i).scalar_type());
  }
  return types;
}

void OpCall::Return(std::initializer_list<at::Tensor> results) {
  torch::jit::drop(stack_, op_.schema().arguments().size());
  for (const at::Tensor& result : results) stack_.emplace_back(result);
}

const at::Tensor& OpCall::Result() const { return stack_.back().toTensor(); }

void OpCall::RunStock() { op_.redispatchBoxed(keys_ & kBelowKey, &stack_); }

void OpCall::Refuse(std::string_view circumstance) const {
  throw RefusedOp(absl::StrCat(
      c10::toString(op_.operator_name()), circumstance.empty() ? "" : " ", circumstance,
      " has no portable kernel, so its bits could differ between machines; write the model with "
      "the ops that docs/ops.md lists, add a kernel, or --set numerics=NATIVE, which runs any op "
      "but repeats within a tolerance only (docs/native.md)"));
}

}  // namespace verbatim::numerics

#include "numerics/torch/native_scope.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/AutogradState.h>
#include <c10/core/DeviceGuard.h>
#include <dlfcn.h>
#include <torch/library.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/absl_check.h"
#include "numerics/runtime.h"
#include "numerics/torch/device.h"
#include "numerics/torch/map_tensors.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

using torch::jit::Stack;

// A key that eager LibTorch leaves unused. It lies above autograd, so what is done here is
// differentiated, and composite ops are seen before they choose a kernel.
constexpr c10::DispatchKey kKey = c10::DispatchKey::DeferredInit;
constexpr c10::DispatchKeySet kBelowKey(c10::DispatchKeySet::FULL_AFTER, kKey);

struct Mode {
  RandomAddress address;
  c10::Device device;
  bool within_op = false;
};

thread_local Mode* current_mode = nullptr;

// Holds one of LibTorch's switches at a value.
class Switch {
 public:
  Switch(bool (at::Context::*get)() const, void (at::Context::*set)(bool), bool value)
      : set_(set), before_((at::globalContext().*get)()) {
    (at::globalContext().*set_)(value);
  }
  ~Switch() { (at::globalContext().*set_)(before_); }
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;

 private:
  void (at::Context::*set_)(bool);
  bool before_;
};

// Some kernels, such as cuDNN's for recurrent layers, would give the same advice at every step.
class EachWarningOnce final : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override {
    static auto* const given = new std::set<std::string>;
    if (given->insert(warning.msg()).second) c10::WarningHandler::process(warning);
  }
};

struct Call {
  std::span<c10::IValue> Arguments() const {
    return std::span(stack).last(op.schema().arguments().size());
  }
  void RunStock() const { op.redispatchBoxed(keys & kBelowKey, &stack); }
  void Return(std::initializer_list<at::Tensor> results) const {
    torch::jit::drop(stack, Arguments().size());
    stack.insert(stack.end(), results.begin(), results.end());
  }

  const c10::OperatorHandle& op;
  c10::DispatchKeySet keys;
  Stack& stack;
};

// The portable kernel fills a tensor on the host, which is then copied.
template <at::ScalarType kDrawn>
void Fill(const Call& call) {
  Stack own(call.Arguments().begin(), call.Arguments().end());
  const at::Tensor self = own[0].toTensor();
  if (self.is_complex()) return call.RunStock();
  const at::Tensor values = self.new_empty(self.sizes(), at::dtype(kDrawn).device(at::kCPU));
  own[0] = values;
  try {
    const c10::impl::ExcludeDispatchKeyGuard outside(kKey);
    const PortableScope scope(current_mode->address);
    call.op.callBoxed(&own);
  } catch (const RefusedOp&) {
    return call.RunStock();
  }
  ++current_mode->address.draw;
  call.Return({self.copy_(values)});
}

// On a GPU, dropout() comes to this op, which would draw within its kernel.
void FusedDropout(const Call& call) {
  const std::span<c10::IValue> arguments = call.Arguments();
  const at::Tensor x = arguments[0].toTensor();
  const double kept = 1 - arguments[1].toDouble();
  if (kept == 0 || !arguments[2].toOptional<bool>().value_or(true)) return call.RunStock();
  const at::Tensor mask = x.new_empty(x.sizes()).bernoulli_(kept);
  call.Return({x.mul(mask.div(kept)), mask.to(at::kBool)});
}

// Fused kernels of attention and of recurrent layers do too, so with dropout they are not used.
template <int kProbability>
void UnfusedIfDropping(const Call& call) {
  if (call.Arguments()[kProbability].toDouble() == 0) return call.RunStock();
  using at::Context;
  const std::array<Switch, 5> off = {{
      {&Context::userEnabledCuDNN, &Context::setUserEnabledCuDNN, false},
      {&Context::userEnabledMkldnn, &Context::setUserEnabledMkldnn, false},
      {&Context::userEnabledFlashSDP, &Context::setSDPUseFlash, false},
      {&Context::userEnabledMemEfficientSDP, &Context::setSDPUseMemEfficient, false},
      {&Context::userEnabledCuDNNSDP, &Context::setSDPUseCuDNN, false},
  }};
  call.RunStock();
}

template <int kProbability>
void Recurrent(const Call& call) {
  // Autocast would send it to oneDNN in bfloat16 even on a processor for which that has no kernel.
  const Switch fused(&at::Context::userEnabledMkldnn, &at::Context::setUserEnabledMkldnn,
                     !at::autocast::is_autocast_enabled(at::kCPU));
  UnfusedIfDropping<kProbability>(call);
}

using RandomOps = std::unordered_map<c10::OperatorHandle, void (*)(const Call&)>;

const RandomOps& GetRandomOps() {
  static const RandomOps* const ops = [] {
    const auto op = [](const char* name, const char* overload) {
      return c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
    };
    auto* table = new RandomOps({
        {op("aten::bernoulli_", "float"), Fill<at::kFloat>},
        {op("aten::normal_", ""), Fill<at::kFloat>},
        {op("aten::uniform_", ""), Fill<at::kFloat>},
        {op("aten::random_", "from"), Fill<at::kLong>},
        {op("aten::native_dropout", ""), FusedDropout},
        {op("aten::scaled_dot_product_attention", ""), UnfusedIfDropping<4>},
    });
    for (const char* name : {"aten::lstm", "aten::gru", "aten::rnn_relu", "aten::rnn_tanh"}) {
      table->emplace(op(name, "input"), Recurrent<5>);
      table->emplace(op(name, "data"), Recurrent<6>);
    }
    return table;
  }();
  return *ops;
}

bool StaysOnHost(const c10::Argument& argument) {
  return (argument.alias_info() != nullptr && argument.alias_info()->isWrite()) ||
         argument.name() == "lengths" || argument.name() == "batch_sizes" ||
         argument.name() == "tensor_indices_or_sections";
}

void BringTogether(const Call& call, c10::Device device) {
  if (call.op.operator_name().name == "aten::copy_") return;
  const std::span<c10::IValue> arguments = call.Arguments();
  bool on_device = false;
  for (c10::IValue& argument : arguments) {
    MapTensors(argument, [&](const at::Tensor& tensor) {
      on_device = on_device || !tensor.is_cpu();
      return tensor;
    });
  }
  for (size_t i = 0; on_device && i < arguments.size(); ++i) {
    if (StaysOnHost(call.op.schema().arguments()[i])) continue;
    // Kernels take a single number from the host as it is.
    MapTensors(arguments[i], [&](const at::Tensor& tensor) {
      return tensor.is_cpu() && tensor.dim() > 0 ? tensor.to(device) : tensor;
    });
  }
}

void Dispatch(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) {
  const Call call = {op, keys, *stack};
  const auto random = GetRandomOps().find(op);
  if (current_mode == nullptr) {
    TORCH_CHECK(random == GetRandomOps().end(), "a random op ran on a thread of its own");
    return call.RunStock();
  }
  // Where an op's own code mixes devices, it means to.
  const bool nested = std::exchange(current_mode->within_op, true);
  const absl::Cleanup leave = [nested] { current_mode->within_op = nested; };
  if (!nested && !current_mode->device.is_cpu()) BringTogether(call, current_mode->device);
  random == GetRandomOps().end() ? call.RunStock() : random->second(call);
}

bool PrepareLibTorch() {
  DedicateProcessToTraining();
  // cuBLAS reads this as it starts, and is not deterministic without it.
  setenv("CUBLAS_WORKSPACE_CONFIG", kCublasWorkspace, /*replace=*/0);
  // TF32 keeps 10 bits of each factor, and cuDNN would use it for float32 unasked.
  at::globalContext().setAllowTF32CuDNN(false);
  // Idle OpenMP threads spin for 200 ms, on the cores that the optimiser's threads need next.
  if (void* set_spin_ms = dlsym(RTLD_DEFAULT, "kmp_set_blocktime")) {
    reinterpret_cast<void (*)(int)>(set_spin_ms)(1);
  }
  static auto* library = new torch::Library(torch::Library::IMPL, "_", kKey, __FILE__, __LINE__);
  library->fallback(torch::CppFunction::makeFromBoxedFunction<&Dispatch>());
  return true;
}

void UseStockThreads(int threads) {
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
}

void SeedStockGenerators(RandomAddress address, c10::Device device) {
  address.draw = std::numeric_limits<uint32_t>::max();
  const uint64_t seed = RandomStream(address).Below(0, std::numeric_limits<int64_t>::max());
  for (const c10::Device place : {c10::Device(at::kCPU), device}) {
    at::Generator generator = at::globalContext().defaultGenerator(place);
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(seed);
  }
}

}  // namespace

struct NativeScope::State {
  using Context = at::Context;

  State(const RandomAddress& address, c10::Device device) : mode{address, device}, guard(device) {}

  Mode mode;
  c10::DeviceGuard guard;
  EachWarningOnce warnings;
  c10::WarningUtils::WarningHandlerGuard warning_guard{&warnings};
  c10::impl::IncludeDispatchKeyGuard key{kKey};
  std::array<Switch, 5> switches = {{
      {&Context::userEnabledMkldnn, &Context::setUserEnabledMkldnn, true},
      {&Context::deterministicMkldnn, &Context::setDeterministicMkldnn, true},
      {&Context::deterministicCuDNN, &Context::setDeterministicCuDNN, true},
      {&Context::benchmarkCuDNN, &Context::setBenchmarkCuDNN, false},
      // It would write NaN over every new tensor.
      {&Context::deterministicFillUninitializedMemory,
       &Context::setDeterministicFillUninitializedMemory, false},
  }};
};

NativeScope::NativeScope(const RandomAddress& address, c10::Device device, bool bfloat16) {
  ABSL_CHECK(current_mode == nullptr && !PortableScope::Active()) << "scopes do not nest";
  [[maybe_unused]] static const bool prepared = PrepareLibTorch();
  UseStockThreads(Threads());
  SeedStockGenerators(address, device);
  state_ = std::make_unique<State>(address, device);
  current_mode = &state_->mode;
  at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
  // Else a GPU's backward pass would run on another thread, outside the scope.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  // The optimiser writes to the weights behind LibTorch's back, so no cast of them may be kept.
  at::autocast::set_autocast_cache_enabled(false);
  at::autocast::set_autocast_dtype(device.type(), at::kBFloat16);
  at::autocast::set_autocast_enabled(device.type(), bfloat16);
}

NativeScope::~NativeScope() {
  at::autocast::set_autocast_enabled(state_->mode.device.type(), false);
  at::globalContext().setDeterministicAlgorithms(false, /*warn_only=*/false);
  current_mode = nullptr;
}

void ReleaseStockThreads() { UseStockThreads(1); }

}  // namespace verbatim::numerics

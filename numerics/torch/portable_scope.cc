#include "numerics/torch/portable_scope.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/AutogradState.h>
#include <c10/core/CPUAllocator.h>
#include <dlfcn.h>
#include <pthread.h>
#include <atomic>
#include <cstring>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/runtime.h"
#include "numerics/torch/dispatch.h"
#include "numerics/torch/op_call.h"

namespace verbatim::numerics {
namespace {

struct OpenScopes {
  std::mutex mutex;
  std::vector<PortableScope*> all;
  bool had_mkldnn = false;
  bool had_nnpack = false;
};

OpenScopes& Scopes() {
  static auto* const scopes = [] {
    // A forked child must not inherit the lock from a thread that it lacks.
    constexpr auto kUnlock = [] { Scopes().mutex.unlock(); };
    pthread_atfork([] { Scopes().mutex.lock(); }, kUnlock, kUnlock);
    return new OpenScopes;
  }();
  return *scopes;
}

std::atomic<bool> any_scope = false;
thread_local bool within_kernel = false;
// LibTorch's number of threads, which the kernel that is running has set to one.
thread_local int threads_outside = 1;

// For this thread alone. at::set_num_threads would rebuild LibTorch's other pools each time.
void SetOpenMpThreads(int threads) {
  static const auto set =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  TORCH_CHECK(set != nullptr, "this LibTorch was built without OpenMP");
  set(threads);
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

}  // namespace

PortableScope::PortableScope() { Open(); }

PortableScope::PortableScope(std::optional<RandomAddress> address, std::string_view model,
                             bool fused_attention_dropout)
    : is_pipeline_(true),
      address_(address),
      model_(model),
      fused_attention_dropout_(fused_attention_dropout) {
  Open();
}

void PortableScope::Open() {
  InterceptNewOps();
  OpenScopes& scopes = Scopes();
  const std::scoped_lock lock(scopes.mutex);
  if (scopes.all.empty()) {
    // Some composite ops pick oneDNN or NNPACK by the processor.
    at::Context& context = at::globalContext();
    scopes.had_mkldnn = context.userEnabledMkldnn();
    scopes.had_nnpack = context.userEnabledNNPACK();
    context.setUserEnabledMkldnn(false);
    context.setUserEnabledNNPACK(false);
  }
  scopes.all.push_back(this);
  any_scope = true;
  // Else LibTorch's engine would take a GPU's backward pass to another thread.
  c10::AutogradState& autograd = c10::AutogradState::get_tls_state();
  engine_had_threads_ = autograd.get_multithreading_enabled();
  autograd.set_multithreading_enabled(false);
}

PortableScope::~PortableScope() {
  c10::AutogradState::get_tls_state().set_multithreading_enabled(engine_had_threads_);
  OpenScopes& scopes = Scopes();
  const std::scoped_lock lock(scopes.mutex);
  std::erase(scopes.all, this);
  if (!scopes.all.empty()) return;
  any_scope = false;
  at::globalContext().setUserEnabledMkldnn(scopes.had_mkldnn);
  at::globalContext().setUserEnabledNNPACK(scopes.had_nnpack);
}

bool PortableScope::Active() { return any_scope && !within_kernel; }

PortableScope* PortableScope::OfPipeline() {
  PortableScope* found = nullptr;
  const std::thread::id here = std::this_thread::get_id();
  for (PortableScope* scope : Scopes().all) {
    if (scope->is_pipeline_ &&
        (found == nullptr || found->thread_ != here || scope->thread_ == here))
      found = scope;
  }
  return found;
}

std::optional<RandomStream> PortableScope::NextStream(const at::Generator* generator) {
  const std::scoped_lock lock(Scopes().mutex);
  PortableScope* const scope = OfPipeline();
  if (scope == nullptr) {
    // The Mersenne twister's words are the same everywhere; only its distributions are not.
    auto* const source = at::check_generator<at::CPUGeneratorImpl>(
        generator != nullptr ? *generator : at::detail::getDefaultCPUGenerator());
    const std::scoped_lock drawing(source->mutex_);
    return RandomStream({.seed = source->random64(), .purpose = Purpose::kTraining});
  }
  if (generator != nullptr) {
    throw RefusedOp(
        "a random op has a generator of its own, whose state no checkpoint would hold; "
        "leave it out, and the op follows the spec's seed");
  }
  if (scope->thread_ != std::this_thread::get_id()) {
    throw RefusedOp(
        "a random op ran on a thread of its own, where its turn is a matter of chance; "
        "draw on the model's thread");
  }
  if (!scope->address_) return std::nullopt;
  const RandomStream stream(*scope->address_);
  ++scope->address_->draw;
  return stream;
}

std::string PortableScope::model() {
  const std::scoped_lock lock(Scopes().mutex);
  return std::string(OfPipeline() == nullptr ? "" : OfPipeline()->model_);
}

bool PortableScope::IsPipeline() {
  const std::scoped_lock lock(Scopes().mutex);
  return OfPipeline() != nullptr;
}

bool PortableScope::FusesAttentionDropout() {
  const std::scoped_lock lock(Scopes().mutex);
  return OfPipeline() == nullptr || OfPipeline()->fused_attention_dropout_;
}

void DedicateProcessToTraining() {
  [[maybe_unused]] static const bool done = [] {
    c10::SetCPUAllocator(new BufferAllocator, /*priority=*/1);
    at::set_num_threads(1);
    return true;
  }();
}

void FollowLibTorchThreads() {
  SetThreadSource([] { return within_kernel ? threads_outside : at::get_num_threads(); });
}

StockScope::StockScope()
    : was_within_(std::exchange(within_kernel, true)), threads_(at::get_num_threads()) {
  if (!was_within_) threads_outside = threads_;
  if (threads_ > 1) SetOpenMpThreads(1);
}

StockScope::~StockScope() {
  if (threads_ > 1) SetOpenMpThreads(threads_);
  within_kernel = was_within_;
}

KernelScope::KernelScope() : guard_(c10::autograd_dispatch_keyset_with_ADInplaceOrView) {}

}  // namespace verbatim::numerics

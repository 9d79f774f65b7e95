#include "python/script_scope.h"

#include <c10/core/CPUAllocator.h>
#include <c10/util/StringUtil.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>

#include "numerics/buffer.h"
#include "numerics/runtime.h"
#include "numerics/torch/portable_scope.h"
#include "python/host_math.h"
#include "python/redirect.h"

namespace verbatim::python {
namespace {

std::atomic<numerics::PortableScope*> scope = nullptr;

// Storages remember their allocator, so it stays, and outside the scope passes calls on.
class ScriptAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    if (scope == nullptr || bytes == 0) return stock_->allocate(bytes);
    void* buffer = numerics::AllocateBuffer(bytes);
    // A kernel fills what it allocates. A script may read torch.empty(), which must then repeat.
    if (numerics::PortableScope::Active()) std::memset(buffer, 0, bytes);
    return {buffer, buffer, numerics::FreeBuffer, c10::Device(c10::kCPU)};
  }
  // Only oneDNN and the quantized ops allocate raw memory, and the scope runs neither.
  c10::DeleterFnPtr raw_deleter() const override { return stock_->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }

 private:
  c10::Allocator* stock_ = c10::GetCPUAllocator();
};

void Prepare() {
  const char* isa = std::getenv("VERBATIM_ISA");
  TORCH_CHECK(isa == nullptr || *isa == '\0' || numerics::SetIsa(isa), "VERBATIM_ISA is ", isa,
              ", but this processor has only ", c10::Join(", ", numerics::AvailableIsas()));
  numerics::FollowLibTorchThreads();
  c10::SetCPUAllocator(new ScriptAllocator, /*priority=*/1);
}

}  // namespace

void OpenScriptScope() {
  [[maybe_unused]] static const bool prepared = (Prepare(), true);
  RedirectCalls(PortableMath());
  scope = new numerics::PortableScope;
}

void CloseScriptScope() {
  delete scope.exchange(nullptr);
  RestoreCalls();
}

}  // namespace verbatim::python

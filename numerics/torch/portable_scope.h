// Portable numerics for ordinary LibTorch code.
//
// Inside a PortableScope every ATen op, forward and backward, either runs a Verbatim kernel, is on
// the reviewed list of ops whose stock result is exact, or throws RefusedOp.
#ifndef VERBATIM_NUMERICS_TORCH_PORTABLE_SCOPE_H_
#define VERBATIM_NUMERICS_TORCH_PORTABLE_SCOPE_H_

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "numerics/random.h"

namespace at {
struct Generator;
}  // namespace at

namespace verbatim::numerics {

class RefusedOp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It covers every thread of the process, and when the last one ends LibTorch is as it was before.
// Scopes nest, and end on the thread that made them. The first one writes to LibTorch's dispatch
// tables, so open it while no other thread runs ops.
class PortableScope {
 public:
  // Random ops follow their torch::Generator, and so `manual_seed` and saved states. Within a scope
  // of the other kind it changes nothing.
  PortableScope();

  // For the pipeline. The n-th random op on this thread draws from `address` with draw = n, and
  // those on other threads are refused. Without an address, random ops may leave their memory
  // untouched, which serves to learn a model's size before filling it.
  //
  // `model` is the extension of the model that computes, if one does, and outlives the scope. A
  // kernel that is not Verbatim's must be among its sources, since only those are in the id.
  explicit PortableScope(std::optional<RandomAddress> address, std::string_view model = "",
                         bool fused_attention_dropout = false);
  ~PortableScope();
  PortableScope(const PortableScope&) = delete;
  PortableScope& operator=(const PortableScope&) = delete;

  // Whether this thread's next op is a portable one. Within a kernel it is not.
  static bool Active();
  // The stream for this thread's next random op. `generator` may be null.
  static std::optional<RandomStream> NextStream(const at::Generator* generator = nullptr);

  // These speak of the scope that covers this thread.
  static std::string model();
  static bool IsPipeline();
  // Whether attention with dropout takes the fused kernel, and not LibTorch's dozen ops.
  static bool FusesAttentionDropout();

 private:
  void Open();
  // With the list of scopes locked. Null if no scope of the pipeline is open.
  static PortableScope* OfPipeline();

  bool is_pipeline_ = false;
  std::optional<RandomAddress> address_;
  std::string_view model_;
  bool fused_attention_dropout_ = true;
  std::thread::id thread_ = std::this_thread::get_id();
  bool engine_had_threads_ = false;
};

// For speed alone, and for good: tensors come from buffer.h, and LibTorch starts no threads that
// would fight the pool for its cores.
void DedicateProcessToTraining();

// From now on, the kernels use as many threads as at::set_num_threads asks for.
void FollowLibTorchThreads();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_PORTABLE_SCOPE_H_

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
#include <vector>

#include "numerics/random.h"

namespace verbatim::numerics {

class RefusedOp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It covers the thread that makes it. Scopes do not nest.
class PortableScope {
 public:
  // The scope's n-th random op draws from `address` with draw = n. Without an address, random ops
  // leave their memory untouched, which serves to learn a model's size before filling it.
  //
  // `model` is the extension of the model that computes, if one does, and outlives the scope. A
  // kernel that is not Verbatim's must be among its sources, since only those are in the id.
  explicit PortableScope(std::optional<RandomAddress> address, std::string_view model = "");
  ~PortableScope();
  PortableScope(const PortableScope&) = delete;
  PortableScope& operator=(const PortableScope&) = delete;

  // Whether this thread is in one.
  static bool Active();
  // The stream for the next random op of this thread's scope.
  static std::optional<RandomStream> NextStream();

  std::string_view model() const { return model_; }

 private:
  std::optional<RandomAddress> address_;
  std::string_view model_;
};

// The ops that a scope runs, such as "add.Tensor", sorted.
std::vector<std::string> PortableOps();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_PORTABLE_SCOPE_H_

// LibTorch's stock kernels with Verbatim's random numbers.
//
// Inside a NativeScope every op runs, deterministically if LibTorch can. The random ops that a
// PortableScope has draw what they would draw there, on any device. The others use LibTorch's
// generator, seeded from the address.
#ifndef VERBATIM_NUMERICS_TORCH_NATIVE_SCOPE_H_
#define VERBATIM_NUMERICS_TORCH_NATIVE_SCOPE_H_

#include <c10/core/Device.h>

#include <memory>

#include "numerics/random.h"

namespace verbatim::numerics {

// It covers the thread that makes it, and changes settings of the whole process while it lives, so
// no other scope of either kind may be open.
class NativeScope {
 public:
  // An op that is given tensors on both `device` and the host gets copies of the latter on the
  // device, so a model need not move its constants or its batch. `bfloat16` turns on autocast.
  NativeScope(const RandomAddress& address, c10::Device device, bool bfloat16);
  ~NativeScope();
  NativeScope(const NativeScope&) = delete;
  NativeScope& operator=(const NativeScope&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Stock kernels keep their threads from one scope to the next, since starting them is slow. This
// gives the cores back to the portable kernels.
void ReleaseStockThreads();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_NATIVE_SCOPE_H_

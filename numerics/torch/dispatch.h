// How ops reach their portable kernels.
//
// Each op gets a kernel at DispatchKey::BackendSelect. That key lies below autograd and above every
// backend, and LibTorch cannot do without it. It is also on by default in every thread, so no
// thread can escape. Outside a scope those kernels pass each call on unchanged.
#ifndef VERBATIM_NUMERICS_TORCH_DISPATCH_H_
#define VERBATIM_NUMERICS_TORCH_DISPATCH_H_

#include <c10/core/DispatchKeySet.h>

namespace torch {
class Library;
}  // namespace torch

namespace verbatim::numerics {

inline constexpr c10::DispatchKey kScopeKey = c10::DispatchKey::BackendSelect;
inline constexpr c10::DispatchKeySet kBelowScopeKey(c10::DispatchKeySet::FULL_AFTER, kScopeKey);

// Installs kernels for the ops that LibTorch has learnt of since the last call.
void InterceptNewOps();

// `install` is called once, as the first scope opens. Call this before main(). Always true.
bool OnFirstScope(void (*install)());
// For those: where an op on the processor can be taken before autograd sees it.
torch::Library& AboveAutograd();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_DISPATCH_H_

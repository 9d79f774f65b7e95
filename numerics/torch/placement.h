// Where an op runs when some of its tensors are on the GPU and some on the host. The bits are the
// same in either place, so this is a matter of speed alone. Both functions work on the arguments at
// the top of a dispatcher's stack, below autograd.
#ifndef VERBATIM_NUMERICS_TORCH_PLACEMENT_H_
#define VERBATIM_NUMERICS_TORCH_PLACEMENT_H_

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

namespace verbatim::numerics {

// The GPU as LibTorch knows it. There is one to a process.
inline constexpr c10::DeviceType kGpuType = c10::DeviceType::PrivateUse1;
inline c10::Device GpuDevice() { return {kGpuType, 0}; }

// Copies the host's tensors to the GPU, but for plain numbers and indices, which kernels take from
// the host. False, and nothing has changed, if the op writes to a tensor on the host.
bool BringToGpu(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack);

// Calls `run` with copies on the host, and takes what it returns or writes back to the GPU.
void RunOnHost(const c10::FunctionSchema& schema, std::vector<c10::IValue>& stack,
               absl::FunctionRef<void()> run);

// The ops that have gone that way since the last call, such as "aten::sort.values_stable".
std::set<std::string> TakeOpsRunOnHost();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_TORCH_PLACEMENT_H_

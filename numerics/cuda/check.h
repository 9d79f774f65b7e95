// The check that a GPU and its driver must pass before they train. The driver compiles the kernels,
// so no test of the program can vouch for the machine code that a user's will run.
#ifndef VERBATIM_NUMERICS_CUDA_CHECK_H_
#define VERBATIM_NUMERICS_CUDA_CHECK_H_

#include <string>
#include <string_view>

namespace verbatim::numerics::cuda {

// The text of numerics/kernel_digests.txt.
std::string_view RecordedDigests();

// The same as the open GPU computes it. A product is computed in every size of tile, and has a line
// for each different result.
std::string GpuDigests();

// Throws GpuError, naming the kernels, unless the two are equal.
void CheckGpu();

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_CHECK_H_

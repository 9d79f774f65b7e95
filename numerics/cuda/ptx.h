// The GPU's kernels as they are built into the program.
#ifndef VERBATIM_NUMERICS_CUDA_PTX_H_
#define VERBATIM_NUMERICS_CUDA_PTX_H_

#include <span>

namespace verbatim::numerics::cuda {

// The PTX of each file in kernels/.
std::span<const char* const> PtxModules();

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_PTX_H_

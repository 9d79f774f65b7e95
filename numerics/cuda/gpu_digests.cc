// Prints a digest of every kernel's output on GPU 0, and to stderr that GPU's model. It fails
// unless they are those of numerics/kernel_digests.txt.
#include <iostream>
#include <string>

#include "numerics/cuda/check.h"
#include "numerics/cuda/gpu.h"

int main() {
  namespace cuda = verbatim::numerics::cuda;
  try {
    cuda::OpenGpu(0);
    std::cerr << cuda::FindGpus()[0].model << "\n";
    const std::string digests = cuda::GpuDigests();
    std::cout << digests;
    if (digests == cuda::RecordedDigests()) return 0;
    std::cerr << "these are not the digests of numerics/kernel_digests.txt\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
  }
  return 1;
}

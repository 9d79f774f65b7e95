// Prints a digest of every kernel's output, and to stderr the instruction set that computed them.
// It links no library, so that it can be built for any processor.
#include <cstdio>
#include <string>

#include "numerics/kernel_cases.h"
#include "numerics/runtime.h"

int main() {
  std::fprintf(stderr, "%s\n", std::string(verbatim::numerics::Isa()).c_str());
  return std::fputs(verbatim::numerics::KernelDigests().c_str(), stdout) < 0 ? 1 : 0;
}

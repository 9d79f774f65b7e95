// Every kernel on fixed inputs, for the test of threads and instruction sets and for the digests
// that other processors must match. The shapes are odd, and large enough that threads split them.
#ifndef VERBATIM_NUMERICS_KERNEL_CASES_H_
#define VERBATIM_NUMERICS_KERNEL_CASES_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace verbatim::numerics {

struct KernelCase {
  std::string name;
  std::function<std::vector<float>()> compute;
};

std::vector<KernelCase> KernelCases();

// Processors differ in a NaN's sign and payload, and a run that meets one stops. So all are alike.
uint32_t BitsOf(float value);

// A line "DIGEST  NAME" for each case, on the active instruction set. The digest is 64-bit FNV-1a.
std::string KernelDigests();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_KERNEL_CASES_H_

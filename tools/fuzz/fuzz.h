// What a fuzz target defines. It crashes, or fails an ABSL_CHECK, on an input that shows a bug.
#ifndef VERBATIM_TOOLS_FUZZ_FUZZ_H_
#define VERBATIM_TOOLS_FUZZ_FUZZ_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// libFuzzer's interface, so that a coverage-guided fuzzer can drive the same target.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace verbatim {

// Valid inputs for the driver to mutate; at least one.
std::vector<std::string> FuzzSeeds();

}  // namespace verbatim

#endif  // VERBATIM_TOOLS_FUZZ_FUZZ_H_

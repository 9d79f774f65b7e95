// The linker drops a library that nothing refers to, and the driver is only ever found by name.
#include "numerics/cuda/testing/fake_driver.h"

namespace {
const bool kLinked = !verbatim::numerics::cuda::UseOfFakeGpu().started;
}  // namespace

// How many parts of size b it takes to cover a.
#ifndef VERBATIM_NUMERICS_DIVIDE_UP_H_
#define VERBATIM_NUMERICS_DIVIDE_UP_H_

#include <cstdint>

namespace verbatim::numerics {

constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_DIVIDE_UP_H_

#ifndef VERBATIM_NUMERICS_STRIDED_COPY_H_
#define VERBATIM_NUMERICS_STRIDED_COPY_H_

#include <cstdint>
#include <vector>

namespace verbatim::numerics {

// Strides count floats.
struct CopyAxis {
  int64_t size;
  int64_t from_stride;
  int64_t to_stride;
};

// Innermost first, with neighbours merged where both layouts allow it.
std::vector<CopyAxis> Simplified(std::vector<CopyAxis> axes);

// Copies an array of any layout into another, on all threads. They must not overlap.
void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_STRIDED_COPY_H_

// A weight's gradient has few outputs and very many terms, so its terms are shared out, in slabs.
#ifndef VERBATIM_NUMERICS_SLABS_H_
#define VERBATIM_NUMERICS_SLABS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"

namespace verbatim::numerics {

// out[size] = the column sum of what `fill(slab, part)` writes for each slab.
inline void SumSlabs(int64_t slabs, int64_t size, absl::FunctionRef<void(int64_t, float*)> fill,
                     float* out) {
  if (slabs == 1) {
    fill(0, out);
    return;
  }
  const FloatBuffer parts = AllocateFloats(slabs * size);
  const auto fill_part = [&](int64_t slab) { fill(slab, parts.get() + (slab * size)); };
  if (slabs % UsableThreads() == 0 || slabs >= 8 * UsableThreads()) {
    ParallelFor(slabs, fill_part);
  } else {  // Too few to keep the threads equally busy, which the work within one does.
    for (int64_t slab = 0; slab < slabs; ++slab) fill_part(slab);
  }
  SumColumns(slabs, size, parts.get(), out);
}

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_SLABS_H_

// What every .cu file starts with: how to define a kernel, and the formulas of numerics/isa in
// three namespaces, which differ in how they share a loop among threads.
//
// The same files compile for the host, where numerics/cuda/testing/shim.h comes first and supplies
// CUDA's few names that they use.
#ifndef VERBATIM_NUMERICS_CUDA_KERNELS_PRELUDE_H_
#define VERBATIM_NUMERICS_CUDA_KERNELS_PRELUDE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "numerics/cuda/kernels/arguments.h"
#include "numerics/divide_up.h"
#include "numerics/inline.h"

// Defines the kernel that arguments.h declares as kNAME. Its argument is `a`.
#define VERBATIM_KERNEL(NAME)                                                         \
  extern "C" __global__ void __launch_bounds__(k##NAME.threads, k##NAME.least_blocks) \
      NAME(const __grid_constant__ decltype(k##NAME)::Argument VERBATIM_BY_REFERENCE a)
#ifndef VERBATIM_BY_REFERENCE
#define VERBATIM_BY_REFERENCE
#endif

namespace verbatim::numerics::cuda {

#include "numerics/elementary.inc"
#include "numerics/isa/one_float.inc"

VERBATIM_INLINE int64_t ThreadInGrid() {
  return (static_cast<int64_t>(blockIdx.x) * blockDim.x) + threadIdx.x;
}

// Returns the last digit of `number` in this base, and leaves the others. A GPU divides 32 bits
// several times as fast as 64.
VERBATIM_INLINE int64_t TakeDigit(int64_t& number, int64_t base) {
  const int64_t whole = number;
  number = (whole | base) >> 32 == 0 ? static_cast<uint32_t>(whole) / static_cast<uint32_t>(base)
                                     : whole / base;
  return whole - (number * base);
}

// One thread takes the whole loop, which is mostly of one element in its registers.
namespace alone {

template <typename Body>
VERBATIM_INLINE void ForEach(int64_t n, Body body) {
  for (int64_t i = 0; i < n; ++i) body(WholeVector{i});
}

#include "numerics/isa/formulas.inc"
// These use those.
#include "numerics/distributions.inc"
#include "numerics/isa/batch_norm.inc"
#include "numerics/isa/winograd.inc"

}  // namespace alone

// All threads of the grid share it.
namespace grid {

template <typename Body>
VERBATIM_INLINE void ForEachValue(int64_t n, Body body) {
  const int64_t threads = static_cast<int64_t>(gridDim.x) * blockDim.x;
  VERBATIM_UNROLL(1)
  for (int64_t i = ThreadInGrid(); i < n; i += threads) body(i);
}

template <typename Body>
VERBATIM_INLINE void ForEach(int64_t n, Body body) {
  ForEachValue(n, [&](int64_t i) { body(WholeVector{i}); });
}

// NOLINTNEXTLINE(readability-duplicate-include): once for each type of vector.
#include "numerics/isa/formulas.inc"
// These use those.
#include "numerics/isa/map.inc"
#include "numerics/isa/optimizers.inc"

}  // namespace grid

// Half a warp shares it. Each thread is one lane of a row's sums.
namespace lanes {

VERBATIM_INLINE int64_t Row() { return ThreadInGrid() / kLogicalLanes; }
VERBATIM_INLINE int Lane() { return static_cast<int>(threadIdx.x % kLogicalLanes); }
VERBATIM_INLINE unsigned Members() { return 0xFFFFU << (threadIdx.x & kLogicalLanes); }

template <typename Body>
VERBATIM_INLINE void ForEach(int64_t n, Body body) {
  for (int64_t i = Lane(); i < n; i += kLogicalLanes) body(WholeVector{i});
  __syncwarp(Members());  // The next loop may read what another lane wrote.
}

template <typename Step>
VERBATIM_INLINE float Fold(int64_t n, float lane, Step step) {
  VERBATIM_UNROLL(8)
  for (int64_t i = Lane(); i < n; i += kLogicalLanes) lane = step(WholeVector{i}, lane);
  return lane;
}

// Joining commutes, so every lane ends with the result.
template <typename Join>
VERBATIM_INLINE float Halve(float lane, Join join) {
  VERBATIM_UNROLL(4)
  for (int half = kLogicalLanes / 2; half > 0; half /= 2) {
    lane = join(lane, __shfl_xor_sync(Members(), lane, half));
  }
  return lane;
}

// NOLINTNEXTLINE(readability-duplicate-include): once for each type of vector.
#include "numerics/isa/formulas.inc"
// These use those.
#include "numerics/isa/lstm.inc"
#include "numerics/isa/rows.inc"

}  // namespace lanes
}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_KERNELS_PRELUDE_H_

// The routines in Highway vectors. Highway includes this file again for each instruction set.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "numerics/buffer.h"
#include "numerics/elementary.h"
#include "numerics/inline.h"
#include "numerics/philox.h"
#include "numerics/routines.h"

// Only targets whose MulAdd is fused can match the reference. Highway always compiles the
// baseline too; it is left empty.
#if defined(__ARM_FEATURE_SVE_BITS) && __ARM_FEATURE_SVE_BITS == 512
#define VERBATIM_FUSED_TARGETS HWY_SVE
#else
#define VERBATIM_FUSED_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_NEON_WITHOUT_AES)
#endif
#define HWY_DISABLED_TARGETS (~(VERBATIM_FUSED_TARGETS | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/isa/vector.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"

#if HWY_TARGET & VERBATIM_FUSED_TARGETS
HWY_BEFORE_NAMESPACE();
namespace verbatim::numerics::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::string_view kIsa = HWY_TARGET == HWY_AVX3   ? "avx512"
                                  : HWY_TARGET == HWY_AVX2 ? "avx2"
                                  : HWY_TARGET == HWY_SVE  ? "sve512"
                                                           : "neon";

// Add, MulAdd and the other operations on V are Highway's, found through their arguments.
constexpr hn::CappedTag<float, kLogicalLanes> kTag;
constexpr int64_t kWidth = hn::MaxLanes(kTag);
#if HWY_TARGET == HWY_SVE
#include "numerics/isa/sve512.inc"
#else
using V = hn::Vec<decltype(kTag)>;
#endif

HWY_INLINE V Splat(float x) { return hn::Set(kTag, x); }

HWY_INLINE V LowBitsAsExponent(V x) {
  return hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<decltype(kTag)>(),
                                                         hn::Vec<decltype(kTag)>(x))));
}

struct WholeVector {
  HWY_INLINE V Load(const float* array) const { return hn::LoadU(kTag, array + index); }
  HWY_INLINE void Store(V value, float* array) const { hn::StoreU(value, kTag, array + index); }
  int64_t index;
};

// The end of an array: up to `count` elements, and nothing beyond them is touched.
struct PartVector {
  HWY_INLINE V Load(const float* array) const { return hn::LoadN(kTag, array + index, count); }
  HWY_INLINE void Store(V value, float* array) const {
#if HWY_TARGET == HWY_AVX2
    // AMD's masked store takes dozens of cycles.
    HWY_ALIGN std::array<float, kWidth> lanes;
    hn::Store(value, kTag, lanes.data());
    size_t done = 0;
#pragma GCC unroll 4
    for (size_t piece = kWidth; piece > 0; piece /= 2) {
      if ((count & piece) == 0) continue;
      __builtin_memcpy(array + index + done, &lanes[done], piece * sizeof(float));
      done += piece;
    }
#else
    hn::StoreN(value, kTag, array + index, count);
#endif
  }
  int64_t index;
  size_t count;  // At most kWidth.
};

template <typename Body>
HWY_INLINE HWY_FLATTEN void ForEach(int64_t n, Body body) {
  int64_t i = 0;
  for (; i + kWidth <= n; i += kWidth) body(WholeVector{i});
  if (i < n) body(PartVector{i, static_cast<size_t>(n - i)});
}

// The vectors that make up the logical lanes hide each other's latency.
template <typename Step>
HWY_INLINE HWY_FLATTEN std::array<float, kLogicalLanes> Fold(int64_t n, float initial, Step step) {
  constexpr int64_t kVectors = kLogicalLanes / kWidth;
  std::array<V, kVectors> parts;
#pragma GCC unroll 4
  for (V& part : parts) part = Splat(initial);
  int64_t i = 0;
  for (; i + kLogicalLanes <= n; i += kLogicalLanes) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < kVectors; ++j) parts[j] = step(WholeVector{i + (j * kWidth)}, parts[j]);
  }
  std::array<float, kLogicalLanes> lanes;
#pragma GCC unroll 4
  for (int64_t j = 0; j < kVectors; ++j, i += kWidth) {
    V part = parts[j];
    if (i < n) {
      const auto count = static_cast<size_t>(std::min(kWidth, n - i));
      part = IfThenElse(hn::FirstN(kTag, count), step(PartVector{i, count}, part), part);
    }
    hn::StoreU(part, kTag, &lanes[j * kWidth]);
  }
  return lanes;
}

#include "numerics/isa/vector_multiply.inc"
#include "numerics/isa/vector_philox.inc"
// After those, which it lists.
#include "numerics/isa/table.inc"

}  // namespace
}  // namespace verbatim::numerics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace verbatim::numerics {

std::vector<const Routines*> VectorRoutines() {
  std::vector<const Routines*> routines;
#if HWY_TARGETS & HWY_AVX3
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) routines.push_back(&N_AVX3::kRoutines);
#endif
#if HWY_TARGETS & HWY_AVX2
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) routines.push_back(&N_AVX2::kRoutines);
#endif
#if HWY_TARGETS & HWY_NEON_WITHOUT_AES
  routines.push_back(&N_NEON_WITHOUT_AES::kRoutines);
#endif
#if HWY_TARGETS & HWY_SVE
  routines.push_back(&N_SVE::kRoutines);
#endif
  return routines;
}

}  // namespace verbatim::numerics
#endif

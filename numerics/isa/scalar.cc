// The reference: every routine as plain loops over single floats.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string_view>

#include "numerics/elementary.h"
#include "numerics/inline.h"
#include "numerics/philox.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

constexpr std::string_view kIsa = "scalar";

#include "numerics/isa/one_float.inc"

template <typename Body>
void ForEach(int64_t n, Body body) {
  for (int64_t i = 0; i < n; ++i) body(WholeVector{i});
}

template <typename Step>
std::array<float, kLogicalLanes> Fold(int64_t n, float initial, Step step) {
  std::array<float, kLogicalLanes> lanes;
  lanes.fill(initial);
  for (int64_t i = 0; i < n; ++i) {
    lanes[i % kLogicalLanes] = step(WholeVector{i}, lanes[i % kLogicalLanes]);
  }
  return lanes;
}

// Each step of a chain waits for the one before, so a few columns take turns.
[[gnu::always_inline]] inline void MultiplyByChains(const Product& p) {
  constexpr int64_t kColumns = 8;
  const int64_t block = BlockLength(p.k);
  for (int64_t column = 0; column < p.n; column += kColumns) {
    const int64_t columns = std::min(kColumns, p.n - column);
    for (int64_t row = 0; row < p.m; ++row) {
      float* out = p.out + (row * p.out_stride) + column;
      for (int64_t first = 0; first < p.k; first += block) {
        std::array<float, kColumns> chains = {};
        for (int64_t i = first; i < std::min(first + block, p.k); ++i) {
          for (int64_t c = 0; c < columns; ++c)
            chains[c] = std::fma(*p.a.At(row, i), *p.b.At(i, column + c), chains[c]);
        }
        for (int64_t c = 0; c < columns; ++c)
          out[c] = first > 0 || p.accumulate ? out[c] + chains[c] : chains[c];
      }
      for (int64_t c = 0; c < columns && p.bias != nullptr; ++c) out[c] += p.bias[column + c];
    }
  }
}

#ifdef __x86_64__
[[gnu::target("fma")]] void MultiplyWithFmaInstruction(const Product& p) { MultiplyByChains(p); }
#endif

void Multiply(const Product& p) {
#ifdef __x86_64__
  // Otherwise each step is a call of the C library, which gives the same.
  if (__builtin_cpu_supports("fma")) return MultiplyWithFmaInstruction(p);
#endif
  MultiplyByChains(p);
}

constexpr auto PhiloxBlocks = philox::Blocks;

#include "numerics/isa/table.inc"

}  // namespace

const Routines& ScalarRoutines() { return kRoutines; }

}  // namespace verbatim::numerics

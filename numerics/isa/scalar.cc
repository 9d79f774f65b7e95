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

void Multiply(const Product& p) {
  const int64_t block = BlockLength(p.k);
  for (int64_t row = 0; row < p.m; ++row) {
    for (int64_t column = 0; column < p.n; ++column) {
      float& out = p.out[(row * p.out_stride) + column];
      for (int64_t first = 0; first < p.k; first += block) {
        float chain = 0;
        for (int64_t i = first; i < std::min(first + block, p.k); ++i) {
          chain = std::fma(*p.a.At(row, i), *p.b.At(i, column), chain);
        }
        out = first > 0 || p.accumulate ? out + chain : chain;
      }
      if (p.bias != nullptr) out += p.bias[column];
    }
  }
}

constexpr auto PhiloxBlocks = philox::Blocks;

#include "numerics/isa/table.inc"

}  // namespace

const Routines& ScalarRoutines() { return kRoutines; }

}  // namespace verbatim::numerics

#include "numerics/strided_copy.h"

#include <algorithm>
#include <functional>
#include <span>

#include "numerics/divide_up.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

void CopyRun(const CopyAxis axis, int64_t count, const float* from, float* to) {
  if (axis.from_stride == 1 && axis.to_stride == 1) {
    std::copy_n(from, count, to);
    return;
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) to[i * axis.to_stride] = from[i * axis.from_stride];
}

using Quad = float __attribute__((vector_size(16), aligned(4)));

// to[j * to_stride + i] = from[i * from_stride + j], for i and j below 4.
void TransposeQuads(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const auto row = [&](int64_t i) -> Quad {
    return *reinterpret_cast<const Quad*>(from + (i * from_stride));
  };
  const auto column = [&](int64_t j) { return reinterpret_cast<Quad*>(to + (j * to_stride)); };
  const Quad a = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Quad b = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Quad c = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Quad d = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  *column(0) = __builtin_shufflevector(a, b, 0, 1, 4, 5);
  *column(1) = __builtin_shufflevector(a, b, 2, 3, 6, 7);
  *column(2) = __builtin_shufflevector(c, d, 0, 1, 4, 5);
  *column(3) = __builtin_shufflevector(c, d, 2, 3, 6, 7);
}

// The target runs along the first axis and the source along the second, and each has four values or
// more. It goes by tiles that fit the cache, so that each line of memory is fetched once.
void CopyTransposed(const std::vector<CopyAxis>& axes, int64_t total, const float* from,
                    float* to) {
  constexpr int64_t kTile = 64;
  const CopyAxis rows = axes[0];
  const CopyAxis columns = axes[1];
  const int64_t down = DivideUp(rows.size, kTile);
  const int64_t across = DivideUp(columns.size, kTile);
  const int64_t tiles = total / rows.size / columns.size * down * across;
  // The last tile of an axis takes what is left, and its last four may overlap those before them.
  const auto start = [](int64_t tile, int64_t count, int64_t size) {
    return tile == count ? size : size / 4 * tile / count * 4;
  };
  ParallelRanges(tiles, total / tiles, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const float* source = from;
      float* target = to;
      int64_t rest = tile / down / across;
      for (const CopyAxis& axis : std::span(axes).subspan(2)) {
        source += rest % axis.size * axis.from_stride;
        target += rest % axis.size * axis.to_stride;
        rest /= axis.size;
      }
      const int64_t top = start(tile % down, down, rows.size);
      const int64_t bottom = start((tile % down) + 1, down, rows.size);
      const int64_t left = start(tile / down % across, across, columns.size);
      const int64_t right = start((tile / down % across) + 1, across, columns.size);
      for (int64_t column = left; column < right; column += 4) {
        const int64_t j = std::min(column, right - 4);
        for (int64_t row = top; row < bottom; row += 4) {
          const int64_t i = std::min(row, bottom - 4);
          TransposeQuads(source + (i * rows.from_stride) + j, rows.from_stride,
                         target + (j * columns.to_stride) + i, columns.to_stride);
        }
      }
    }
  });
}

}  // namespace

std::vector<CopyAxis> Simplified(std::vector<CopyAxis> axes) {
  std::erase_if(axes, [](const CopyAxis& axis) { return axis.size == 1; });
  std::ranges::sort(axes, std::less(), &CopyAxis::to_stride);
  std::vector<CopyAxis> merged;
  for (const CopyAxis& axis : axes) {
    if (!merged.empty() && axis.from_stride == merged.back().from_stride * merged.back().size &&
        axis.to_stride == merged.back().to_stride * merged.back().size) {
      merged.back().size *= axis.size;
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to) {
  axes = Simplified(std::move(axes));
  if (axes.size() < 2) axes.resize(2, {1, 1, 1});
  int64_t total = 1;
  for (const CopyAxis& axis : axes) total *= axis.size;
  const auto read_along =
      std::ranges::find(axes.begin() + 1, axes.end(), 1, &CopyAxis::from_stride);
  if (total > 0 && axes[0].to_stride == 1 && axes[0].from_stride > 1 && axes[0].size >= 4 &&
      read_along != axes.end() && read_along->size >= 4) {
    std::swap(axes[1], *read_along);
    return CopyTransposed(axes, total, from, to);
  }
  // A loop over a few values costs more than it moves.
  if (axes[0].size < 8 && axes[1].size > axes[0].size) std::swap(axes[0], axes[1]);
  ParallelRanges(total, 1, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const float* source = from;
      float* target = to;
      int64_t rest = begin;
      for (const CopyAxis& axis : axes) {
        source += rest % axis.size * axis.from_stride;
        target += rest % axis.size * axis.to_stride;
        rest /= axis.size;
      }
      // One run, or if that is whole, those that follow it along the second axis.
      const int64_t count = std::min(axes[0].size - (begin % axes[0].size), end - begin);
      const int64_t runs_left = axes[1].size - (begin / axes[0].size % axes[1].size);
      const int64_t runs = count < axes[0].size ? 1 : std::min(runs_left, (end - begin) / count);
      for (int64_t run = 0; run < runs; ++run) {
        CopyRun(axes[0], count, source + (run * axes[1].from_stride),
                target + (run * axes[1].to_stride));
      }
      begin += runs * count;
    }
  });
}

}  // namespace verbatim::numerics

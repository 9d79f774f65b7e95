#include "numerics/strided_copy.h"

#include <algorithm>
#include <functional>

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
  // A loop over a few values costs more than it moves.
  if (axes[0].size < 8 && axes[1].size > axes[0].size) std::swap(axes[0], axes[1]);
  int64_t total = 1;
  for (const CopyAxis& axis : axes) total *= axis.size;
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

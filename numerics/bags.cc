#include "numerics/bags.h"

#include <algorithm>

#include "numerics/parallel.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

float WeightOf(const Bags& bags, int64_t entry) {
  return bags.weights == nullptr ? 1 : bags.weights[entry];
}

}  // namespace

void SumBags(const Bags& bags, const float* table, float* out) {
  const int64_t count = std::ssize(bags.starts) - 1;
  const int64_t width = bags.width;
  const auto add_scaled = ActiveRoutines().add_scaled;
  const int64_t entries = 1 + (bags.starts.back() / std::max<int64_t>(count, 1));
  ParallelRanges(count, entries * width, [&](int64_t begin, int64_t end) {
    for (int64_t bag = begin; bag < end; ++bag) {
      float* sum = out + (bag * width);
      std::fill_n(sum, width, 0.0F);
      for (int64_t entry = bags.starts[bag]; entry < bags.starts[bag + 1]; ++entry) {
        add_scaled(width, WeightOf(bags, entry), table + (bags.rows[entry] * width), sum);
      }
    }
  });
}

void SumBagsBackward(const Bags& bags, const float* grad, float* grad_table) {
  const int64_t width = bags.width;
  const auto add_scaled = ActiveRoutines().add_scaled;
  // Each task reads all entries for those of its rows, so tasks are few.
  const int64_t tasks = std::clamp<int64_t>(bags.starts.back() * width >> 16, 1, UsableThreads());
  ParallelFor(tasks, [&](int64_t task) {
    const int64_t begin = bags.table_rows * task / tasks;
    const int64_t end = bags.table_rows * (task + 1) / tasks;
    std::fill(grad_table + (begin * width), grad_table + (end * width), 0.0F);
    for (int64_t bag = 0; bag + 1 < std::ssize(bags.starts); ++bag) {
      for (int64_t entry = bags.starts[bag]; entry < bags.starts[bag + 1]; ++entry) {
        const int64_t row = bags.rows[entry];
        if (row < begin || row >= end) continue;
        add_scaled(width, WeightOf(bags, entry), grad + (bag * width), grad_table + (row * width));
      }
    }
  });
}

void GatherRows(const Lookup& lookup, const float* table, float* out) {
  constexpr int64_t kRowsAhead = 4;  // Rows far apart defeat the processor's own prefetching.
  const int64_t width = lookup.width;
  ParallelRanges(std::ssize(lookup.rows), width, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const float* ahead = table + (lookup.rows[std::min(i + kRowsAhead, end - 1)] * width);
      for (int64_t at = 0; at < width; at += 16) __builtin_prefetch(ahead + at);
      std::copy_n(table + (lookup.rows[i] * width), width, out + (i * width));
    }
  });
}

void AddToRows(const Lookup& lookup, int64_t skipped, const float* terms, float* table) {
  const int64_t width = lookup.width;
  const auto add = ActiveRoutines().add;
  ParallelRanges(lookup.table_rows, width, [&](int64_t begin, int64_t end) {
    for (int64_t i = 0; i < std::ssize(lookup.rows); ++i) {
      const int64_t row = lookup.rows[i];
      if (row < begin || row >= end || row == skipped) continue;
      add(width, table + (row * width), terms + (i * width), table + (row * width));
    }
  });
}

}  // namespace verbatim::numerics

// The bandwidth of embedding lookups in the two DLRMs' tables:  ./bazel run //bench:lookups
// A row's bytes count once, although they are both read and written.
#include <ATen/ops/embedding.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "benchmark/benchmark.h"
#include "numerics/random.h"
#include "numerics/runtime.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim::numerics {
namespace {

constexpr int64_t kBatch = 8192;
constexpr int64_t kColumns = 3;
constexpr int64_t kLargeRows = 2'000'000;
// The rows of the large table that MovieLens's users, films and occupations hash to.
constexpr int64_t kMovieLensRows = 2643;

// Written all over, since Linux backs untouched memory with a single page.
at::Tensor Table(int64_t rows, int64_t width) {
  at::Tensor table = at::empty({rows, width});
  std::fill_n(table.data_ptr<float>(), table.numel(), 1.0F);
  return table;
}

// One call of at::embedding, on `used_rows` rows that lie evenly over the table.
struct Lookup {
  at::Tensor table;
  at::Tensor ids;
  int64_t used_rows = 0;

  void DrawIds(const RandomStream& random) const {
    const std::span<int64_t> values(ids.data_ptr<int64_t>(), ids.numel());
    const int64_t spacing = table.size(0) / used_rows;
    for (uint64_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<int64_t>(random.Below(i, used_rows)) * spacing;
    }
  }
};

void TimeLookups(benchmark::State& state, const std::vector<Lookup>& lookups) {
  // It goes on from one repetition to the next, so that no ids find their rows in a cache again.
  static uint64_t draws = 0;
  SetThreads(static_cast<int>(state.range(0)));
  // The output's pages are then at hand, as in any step but the first.
  for (const Lookup& lookup : lookups) at::embedding(lookup.table, lookup.ids.zero_());
  while (state.KeepRunning()) {
    state.PauseTiming();
    for (const Lookup& lookup : lookups) lookup.DrawIds(RandomStream({.step = draws++}));
    state.ResumeTiming();
    for (const Lookup& lookup : lookups) at::embedding(lookup.table, lookup.ids);
  }
  constexpr double kLookups = kBatch * kColumns;
  const auto row_bytes = static_cast<double>(lookups.front().table.size(1) * sizeof(float));
  using benchmark::Counter;
  state.counters["bytes"] = Counter(kLookups * row_bytes, Counter::kIsIterationInvariantRate);
  state.counters["lookup"] =
      Counter(kLookups, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

void LargeTable(benchmark::State& state, int64_t used_rows) {
  DedicateProcessToTraining();
  const PortableScope scope(std::nullopt);
  static const auto& table = *new at::Tensor(Table(kLargeRows, 256));
  TimeLookups(state, {{table, at::empty({kBatch, kColumns}, at::kLong), used_rows}});
}

void SmallTables(benchmark::State& state) {
  DedicateProcessToTraining();
  const PortableScope scope(std::nullopt);
  std::vector<Lookup> lookups;
  for (const int64_t rows : {943, 1682, 21}) {
    lookups.push_back({Table(rows, 8), at::empty({kBatch}, at::kLong), rows});
  }
  TimeLookups(state, lookups);
}

BENCHMARK_CAPTURE(LargeTable, spread_ids, kLargeRows)
    ->ArgName("threads")
    ->DenseRange(1, 2)
    ->UseRealTime();
BENCHMARK_CAPTURE(LargeTable, movielens_rows, kMovieLensRows)
    ->ArgName("threads")
    ->DenseRange(1, 2)
    ->UseRealTime();
BENCHMARK(SmallTables)->ArgName("threads")->DenseRange(1, 2)->UseRealTime();

}  // namespace
}  // namespace verbatim::numerics

BENCHMARK_MAIN();

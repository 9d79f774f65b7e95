// One core's matrix product on a transformer's shapes, in the three transpositions of a linear
// layer:  ./bazel run //bench:kernels
#include <cstdint>
#include <span>

#include "benchmark/benchmark.h"
#include "numerics/buffer.h"
#include "numerics/matmul.h"
#include "numerics/random.h"
#include "numerics/runtime.h"

namespace verbatim::numerics {
namespace {

FloatBuffer RandomFloats(int64_t count) {
  FloatBuffer floats = AllocateFloats(count);
  RandomStream({}).FillUniform(-1, 1, std::span(floats.get(), count));
  return floats;
}

template <bool kTransposeA, bool kTransposeB>
void MatrixProduct(benchmark::State& state) {
  SetThreads(1);
  const int64_t m = state.range(0);
  const int64_t n = state.range(1);
  const int64_t k = state.range(2);
  const FloatBuffer a = RandomFloats(m * k);
  const FloatBuffer b = RandomFloats(k * n);
  const FloatBuffer out = RandomFloats(m * n);
  while (state.KeepRunning()) {
    Multiply({.m = m,
              .n = n,
              .k = k,
              .a = kTransposeA ? MatrixView{a.get(), 1, m} : MatrixView{a.get(), k, 1},
              .b = kTransposeB ? MatrixView{b.get(), 1, k} : MatrixView{b.get(), n, 1},
              .out = out.get(),
              .out_stride = n});
  }
  state.counters["flops"] = benchmark::Counter(static_cast<double>(2 * m * n * k),
                                               benchmark::Counter::kIsIterationInvariantRate);
}

BENCHMARK(MatrixProduct<false, true>)
    ->Name("forward")
    ->Args({1024, 1536, 384})
    ->Args({1024, 384, 1536});
BENCHMARK(MatrixProduct<false, false>)
    ->Name("input_gradient")
    ->Args({1024, 384, 1536})
    ->Args({1024, 1536, 384});
BENCHMARK(MatrixProduct<true, false>)
    ->Name("weight_gradient")
    ->Args({1536, 384, 1024})
    ->Args({384, 1536, 1024});

}  // namespace
}  // namespace verbatim::numerics

BENCHMARK_MAIN();

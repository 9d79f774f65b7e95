// One core's kernels beside stock LibTorch's, which are MKL's for products and oneDNN's for
// convolutions, and beside the core's peak:  ./bazel run //bench:kernels
#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/rand.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "bench/fma_peak.h"
#include "benchmark/benchmark.h"
#include "numerics/runtime.h"
#include "numerics/torch/portable_scope.h"

namespace verbatim {
namespace {

// Of `work`, which returns its operations.
class Rates {
 public:
  void Measure(absl::FunctionRef<double()> work) {
    const auto start = std::chrono::steady_clock::now();
    const double operations = work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    rates_.push_back(operations / seconds.count() / 1e9);
  }

  double Median() {
    std::ranges::sort(rates_);
    return rates_[rates_.size() / 2];
  }

 private:
  std::vector<double> rates_;
};

// The three take turns, so that a change of the clock or of the machine's load meets them alike.
void Compare(benchmark::State& state, absl::FunctionRef<double()> work) {
  numerics::SetThreads(1);
  Rates ours;
  Rates stock;
  Rates peak;
  numerics::DedicateProcessToTraining();
  while (state.KeepRunning()) {
    peak.Measure(RunAtPeak);
    {
      const numerics::PortableScope scope(numerics::RandomAddress{});
      ours.Measure(work);
    }
    stock.Measure(work);
  }
  state.counters = {{"GFLOP/s", ours.Median()},
                    {"stock", stock.Median()},
                    {"peak", peak.Median()},
                    {"of_stock", ours.Median() / stock.Median()},
                    {"of_peak", ours.Median() / peak.Median()}};
}

// Of 1,024 tokens through a linear layer, whose inputs and outputs are the arguments.
enum class Pass : uint8_t { kForward, kInputGradient, kWeightGradient };

template <Pass kPass>
void Product(benchmark::State& state) {
  const at::Tensor x = at::rand({1024, state.range(0)});
  const at::Tensor weight = at::rand({state.range(1), state.range(0)});
  const at::Tensor grad = at::rand({1024, state.range(1)});
  const at::Tensor a = kPass == Pass::kForward         ? x
                       : kPass == Pass::kInputGradient ? grad
                                                       : grad.t();
  const at::Tensor b = kPass == Pass::kForward         ? weight.t()
                       : kPass == Pass::kInputGradient ? weight
                                                       : x;
  Compare(state, [&] { return 2.0 * static_cast<double>(a.mm(b).numel() * a.size(1)); });
}

// Forward and backward on 16 images. Winograd's savings count as if they had been computed.
void Convolution(benchmark::State& state) {
  const int64_t side = state.range(0);
  const int64_t channels = state.range(1);
  const int64_t taps = state.range(2);
  const int64_t groups = state.range(3);
  const at::Tensor grad = at::rand({16, side, side, channels}).movedim(3, 1);
  const at::Tensor x = grad.clone().requires_grad_();
  const at::Tensor weight = at::rand({channels, channels / groups, taps, taps}).requires_grad_();
  Compare(state, [&] {
    x.mutable_grad().reset();
    weight.mutable_grad().reset();
    at::conv2d(x, weight, {}, /*stride=*/1, /*padding=*/taps / 2, /*dilation=*/1, groups)
        .backward(grad);
    return 6.0 * static_cast<double>(16 * side * side * weight.numel());
  });
}

void GptLayers(benchmark::Benchmark* each) {
  each->ArgNames({"in", "out"})->Args({384, 1152})->Args({384, 384});
  each->Args({384, 1536})->Args({1536, 384})->Iterations(41);
}

BENCHMARK(Product<Pass::kForward>)->Name("forward")->Apply(GptLayers);
BENCHMARK(Product<Pass::kInputGradient>)->Name("input_gradient")->Apply(GptLayers);
BENCHMARK(Product<Pass::kWeightGradient>)->Name("weight_gradient")->Apply(GptLayers);
BENCHMARK(Convolution)
    ->Name("convolution")
    ->ArgNames({"side", "channels", "taps", "groups"})
    ->Args({32, 64, 3, 1})
    ->Args({8, 256, 3, 1})
    ->Args({32, 64, 1, 1})
    ->Args({32, 64, 3, 64})
    ->Iterations(11);

}  // namespace
}  // namespace verbatim

BENCHMARK_MAIN();

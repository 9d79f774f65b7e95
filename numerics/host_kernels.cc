// The processor's kernels behind the interface of kernels.h.
#include <algorithm>
#include <cstring>
#include <utility>

#include "numerics/kernels.h"
#include "numerics/matmul.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"

namespace verbatim::numerics {
namespace {

class Host final : public Kernels {
 public:
  bool on_host() const override { return true; }
  FloatBuffer Allocate(int64_t count) override { return AllocateFloats(count); }
  void Upload(const void* host, void* own, size_t bytes) override {
    if (bytes > 0) std::memcpy(own, host, bytes);
  }
  void Download(const void* own, void* host, size_t bytes) override { Upload(own, host, bytes); }
  void Wait() override {}

  void Zero(std::span<float> values) override {
    ParallelRanges(std::ssize(values), 1, [&](int64_t begin, int64_t end) {
      std::fill(values.data() + begin, values.data() + end, 0.0F);
    });
  }

  void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to) override {
    numerics::CopyStrided(std::move(axes), from, to);
  }

  void Map(const Mapping& m) override {
    const int64_t cost = IsInDouble(m.formula) ? 128 : m.formula <= Formula::kChange ? 1 : 2;
    ParallelRanges(m.n, cost, [&](int64_t begin, int64_t end) {
      const auto from = [&](const float* all) { return all == nullptr ? nullptr : all + begin; };
      ActiveRoutines().map(
          {m.formula, end - begin, m.out + begin, from(m.a), from(m.b), from(m.c), m.p, m.q});
    });
  }

  void MapRows(const RowMapping& mapping) override {
    ParallelRanges(mapping.rows, 4 * mapping.n, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) ActiveRoutines().map_row(mapping, row);
    });
  }

  void Multiply(const Product& first, const ProductBatch& batch) override {
    if (batch.count == 1) return numerics::Multiply(first);
    ParallelRanges(batch.count, first.m * first.n * first.k / 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) numerics::Multiply(batch.Item(first, i));
    });
  }

  void SumRows(int64_t rows, int64_t terms, const float* x, double divisor, float* out) override {
    ParallelRanges(rows, terms, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        out[i] = static_cast<float>(Sum({x + (i * terms), static_cast<size_t>(terms)}) / divisor);
      }
    });
  }

  void SumColumns(int64_t groups, int64_t rows, int64_t columns, const float* x,
                  float* out) override {
    if (groups == 1) return numerics::SumColumns(rows, columns, x, out);
    ParallelRanges(groups, rows * columns, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        numerics::SumColumns(rows, columns, x + (i * rows * columns), out + (i * columns));
      }
    });
  }

  double SumSquares(std::span<const std::span<const float>> arrays) override {
    return numerics::SumSquares(arrays);
  }

  void LayerNorm(const LayerNormOperands& in, const float* bias, float epsilon,
                 float* out) override {
    numerics::LayerNorm(in, bias, epsilon, out);
  }
  void LayerNormBackward(const LayerNormOperands& in, const float* grad, float* grad_x,
                         float* grad_weight) override {
    numerics::LayerNormBackward(in, grad, grad_x, grad_weight);
  }
  void ChannelStatistics(int64_t rows, int64_t channels, const float* x, float* mean,
                         float* variance) override {
    numerics::ChannelStatistics(rows, channels, x, mean, variance);
  }
  void Normalize(const BatchNorm& norm, const float* residual, float* y) override {
    numerics::Normalize(norm, residual, y);
  }
  void NormalizeBackward(const BatchNorm& norm, bool own_statistics, const float* grad,
                         float* grad_x, float* grad_weight, float* grad_bias) override {
    numerics::NormalizeBackward(norm, own_statistics, grad, grad_x, grad_weight, grad_bias);
  }

  void Attend(const Attention& attention, Heads out) override { numerics::Attend(attention, out); }
  void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                      Heads grad_value) override {
    numerics::AttendBackward(attention, grad, grad_query, grad_key, grad_value);
  }
  void Recur(const Recurrence& recurrence, const float* inputs) override {
    numerics::Recur(recurrence, inputs);
  }
  void RecurBackward(const Recurrence& recurrence, const float* grad, float* grad_inputs,
                     float* grad_weight) override {
    numerics::RecurBackward(recurrence, grad, grad_inputs, grad_weight);
  }

  ConvolutionAlgorithm AlgorithmFor(const Convolution& shape) override {
    return numerics::AlgorithmFor(shape);
  }
  void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x, float* y,
               int64_t* chosen) override {
    numerics::MaxPool(batch, channels, windows, x, y, chosen);
  }
  void MaxPoolBackward(int64_t batch, int64_t channels, const Windows& windows, const float* grad,
                       const int64_t* chosen, float* grad_x) override {
    numerics::MaxPoolBackward(batch, channels, windows, grad, chosen, grad_x);
  }
  void AveragePool(const Averages& averages, const float* x, float* y) override {
    numerics::AveragePool(averages, x, y);
  }
  void AveragePoolBackward(const Averages& averages, const float* grad, float* grad_x) override {
    numerics::AveragePoolBackward(averages, grad, grad_x);
  }

  void SumBags(const Bags& bags, const float* table, float* out) override {
    numerics::SumBags(bags, table, out);
  }
  void SumBagsBackward(const Bags& bags, const float* grad, float* grad_table) override {
    numerics::SumBagsBackward(bags, grad, grad_table);
  }
  void GatherRows(const Lookup& lookup, const float* table, float* out) override {
    numerics::GatherRows(lookup, table, out);
  }
  void AddToRows(const Lookup& lookup, int64_t skipped, const float* terms, float* table) override {
    numerics::AddToRows(lookup, skipped, terms, table);
  }

  void NllLoss(const Likelihood& in, const float* log_probabilities, float* losses) override {
    for (int64_t row = 0; row < in.rows; ++row) losses[row] = in.Loss(row, log_probabilities);
  }
  void NllLossBackward(const Likelihood& in, const float* grad, float divisor,
                       float* out) override {
    for (int64_t row = 0; row < in.rows; ++row) in.Backward(row, grad, divisor, out);
  }

  void FillUniform(const RandomStream& stream, float low, float high,
                   std::span<float> out) override {
    stream.FillUniform(low, high, out);
  }
  void FillNormal(const RandomStream& stream, double mean, double deviation,
                  std::span<float> out) override {
    stream.FillNormal(mean, deviation, out);
  }
  void FillBernoulli(const RandomStream& stream, double probability,
                     std::span<float> out) override {
    stream.FillBernoulli(probability, out);
  }

  void ForRanges(int64_t count, int64_t item_floats,
                 absl::FunctionRef<void(int64_t, int64_t)> range) override {
    ParallelRanges(count, item_floats, range);
  }
  void Adam(int64_t n, const AdamFactors& factors, const float* grad, float* weight, float* mean,
            float* square) override {
    ActiveRoutines().adam(n, factors, grad, weight, mean, square);
  }
  void Adadelta(int64_t n, const AdadeltaFactors& factors, const float* grad, float* weight,
                float* square, float* update_square) override {
    ActiveRoutines().adadelta(n, factors, grad, weight, square, update_square);
  }
  void Sgd(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
           float* velocity) override {
    ActiveRoutines().sgd(n, factors, grad, weight, velocity);
  }
};

}  // namespace

Kernels& HostKernels() {
  static auto* const host = new Host;
  return *host;
}

}  // namespace verbatim::numerics

#include "numerics/cuda/gpu_kernels.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "numerics/batch_norm_order.h"
#include "numerics/cuda/columns.h"
#include "numerics/cuda/convolutions.h"
#include "numerics/cuda/gpu.h"
#include "numerics/cuda/kernels/arguments.h"
#include "numerics/divide_up.h"
#include "numerics/reduce.h"

namespace verbatim::numerics::cuda {
namespace {

// For the kernels that loop: as many threads as fill the GPU a few times.
int64_t ThreadsFor(int64_t items) { return std::min<int64_t>(items, Multiprocessors() * 8192); }

void RunOverLines(const Kernel<BatchNormPass>& kernel, int64_t lines_in_group, BatchNormPass pass) {
  pass.groups = DivideUp(pass.norm.rows * pass.norm.channels, lines_in_group * pass.length);
  Launch(kernel, pass.groups * pass.length, pass);
}

// The two sums of each channel.
GpuArray<float> SumOverLines(const Kernel<BatchNormPass>& kernel, BatchNormPass pass) {
  const int64_t channels = pass.norm.channels;
  const int64_t size =
      DivideUp(pass.norm.rows * channels, kLinesInBlock * pass.length) * pass.length;
  const auto sums = AllocateArray<float>(2 * size);
  pass.sums = sums.get();
  RunOverLines(kernel, kLinesInBlock, pass);
  auto totals = AllocateArray<float>(2 * channels);
  SumColumns(2, size / channels, channels, sums.get(), totals.get());
  return totals;
}

// Adds row sources[e] of `runs.in` to row rows[e] of `runs.out`, for each entry e in order. The
// host sorts the entries by their rows, which gives each row's sum to one thread for each column.
void AddByRow(std::span<const int64_t> rows, std::span<const int64_t> sources, int64_t skipped,
              RowRuns runs) {
  std::vector<int64_t> lists(rows.size());  // The entries, then the other three lists.
  std::iota(lists.begin(), lists.end(), 0);
  std::erase_if(lists, [&](int64_t entry) { return rows[entry] == skipped; });
  std::ranges::stable_sort(lists, {}, [&](int64_t entry) { return rows[entry]; });
  const int64_t count = std::ssize(lists);
  std::vector<int64_t> starts;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || rows[lists[i]] != rows[lists[i - 1]]) starts.push_back(i);
    lists.push_back(sources.empty() ? lists[i] : sources[lists[i]]);
  }
  for (const int64_t start : starts) lists.push_back(rows[lists[start]]);
  runs.runs = std::ssize(starts);
  starts.push_back(count);
  lists.insert(lists.end(), starts.begin(), starts.end());
  const auto uploaded = Uploaded<int64_t>(lists);
  runs.entries = uploaded.get();
  runs.sources = runs.entries + count;
  runs.targets = runs.sources + count;
  runs.starts = runs.targets + runs.runs;
  runs.accumulate = true;
  Launch(kSumRowRuns, runs.runs * runs.width, runs);
}

RowRuns RunsOver(int64_t width, const float* weights, const float* in, float* out) {
  return {0, width, nullptr, nullptr, nullptr, nullptr, weights, in, out, false};
}

void Average(const Kernel<AveragePass>& kernel, const Averages& a, int64_t pixels, const float* in,
             float* out) {
  const auto rows = Uploaded<Stretch>(a.rows);
  const auto columns = Uploaded<Stretch>(a.columns);
  ConvolutionPass images =
      OverInputs({a.batch, a.channels, a.channels, {{a.height}, {a.width}}}, in, out);
  images.height = std::ssize(a.rows);
  images.width = std::ssize(a.columns);
  images.threads = a.batch * pixels * a.channels;
  Launch(kernel, images.threads, {images, rows.get(), columns.get()});
}

void Score(Likelihood in, bool backward, const float* from, float divisor, float* out) {
  const auto targets = Uploaded<int64_t>({in.targets, static_cast<size_t>(in.rows)});
  in.targets = targets.get();
  Launch(kScoreTargets, ThreadsFor(in.rows), {in, backward, from, divisor, out});
}

void Draw(Distribution distribution, const RandomStream& stream, double p, double q,
          std::span<float> out) {
  Launch(kDraw, ThreadsFor(DivideUp(std::ssize(out), 4)),
         {distribution, p, q, stream.key(), stream.item(), std::ssize(out), out.data()});
}

class OnGpu final : public Kernels {
 public:
  explicit OnGpu(TileSize tiles) : tiles_(tiles) {}

  bool on_host() const override { return false; }
  FloatBuffer Allocate(int64_t count) override { return AllocateArray<float>(count); }
  void Upload(const void* host, void* own, size_t bytes) override {
    cuda::Upload(host, own, bytes);
  }
  void Download(const void* own, void* host, size_t bytes) override {
    cuda::Download(own, host, bytes);
  }
  void Wait() override { WaitForGpu(); }

  void Zero(std::span<float> values) override { Clear(values.data(), values.size_bytes()); }
  void CopyStrided(std::vector<CopyAxis> axes, const float* from, float* to) override {
    cuda::CopyStrided(std::move(axes), from, to);
  }

  void Map(const Mapping& m) override {
    Launch(IsInDouble(m.formula) ? kMapDoubles : kMapFloats, ThreadsFor(m.n), m);
  }
  void MapRows(const RowMapping& m) override { Launch(kMapEachRow, m.rows * kLogicalLanes, m); }
  void Multiply(const Product& first, const ProductBatch& batch) override {
    cuda::Multiply(first, batch, tiles_);
  }

  void SumRows(int64_t rows, int64_t terms, const float* x, double divisor, float* out) override {
    const int64_t blocks = DivideUp(terms, kValuesInBlock);
    const auto sums = AllocateArray<float>(rows * blocks);
    const BlockSums pass = {rows, terms, blocks, x, sums.get(), divisor, out};
    Launch(kSumBlocks, rows * blocks * kLogicalLanes, pass);
    Launch(kJoinBlocks, rows, pass);
  }

  void SumColumns(int64_t groups, int64_t rows, int64_t columns, const float* x,
                  float* out) override {
    cuda::SumColumns(groups, rows, columns, x, out);
  }

  double SumSquares(std::span<const std::span<const float>> arrays) override {
    int64_t blocks = 0;
    for (const auto array : arrays) blocks += DivideUp(std::ssize(array), kValuesInBlock);
    const auto sums = AllocateArray<float>(blocks);
    SquareSums pass = {0, {}, {}, {}, sums.get()};
    for (const std::span<const float>& array : arrays) {
      const int i = pass.arrays++;
      pass.values[i] = array.data();
      pass.sizes[i] = std::ssize(array);
      pass.starts[i + 1] = pass.starts[i] + DivideUp(std::ssize(array), kValuesInBlock);
      if (pass.arrays < SquareSums::kMostArrays && &array != &arrays.back()) continue;
      Launch(kSumSquaresOfBlocks, int64_t{pass.starts[i + 1]} * kLogicalLanes, pass);
      pass.sums += pass.starts[i + 1];
      pass.arrays = 0;
    }
    std::vector<float> fetched(blocks);
    Download(sums.get(), fetched.data(), blocks * sizeof(float));
    return JoinSquares(arrays, fetched);
  }

  void LayerNorm(const LayerNormOperands& in, const float* bias, float epsilon,
                 float* out) override {
    Launch(kNormRows, in.rows * kLogicalLanes, {in, bias, epsilon, out});
  }

  void LayerNormBackward(const LayerNormOperands& in, const float* grad, float* grad_x,
                         float* grad_weight) override {
    const int64_t blocks = DivideUp(in.rows, kRowsInBlock);
    const auto sums = AllocateArray<float>(blocks * in.columns);
    Launch(kSumNormTerms, blocks * in.columns, {in, grad, 0, sums.get()});
    SumColumns(1, blocks, in.columns, sums.get(), grad_weight);
    Launch(kNormRowsBackward, in.rows * kLogicalLanes, {in, grad, 0, grad_x});
  }

  void ChannelStatistics(int64_t rows, int64_t channels, const float* x, float* mean,
                         float* variance) override {
    BatchNormPass pass = {
        {rows, channels, x}, LineLength(channels), 0, nullptr, false, nullptr, nullptr,
        {mean, variance}};
    const GpuArray<float> totals = SumOverLines(kSumLines, pass);
    pass.sums = totals.get();
    Launch(kFinishChannels, channels, pass);
  }

  void Normalize(const BatchNorm& norm, const float* residual, float* y) override {
    RunOverLines(kNormLines, kLinesOfThread,
                 {norm, LineLength(norm.channels), 0, residual, false, nullptr, y, {}});
  }

  void NormalizeBackward(const BatchNorm& norm, bool own_statistics, const float* grad,
                         float* grad_x, float* grad_weight, float* grad_bias) override {
    BatchNormPass pass = {norm,   LineLength(norm.channels), 0, grad, own_statistics, nullptr,
                          grad_x, {grad_weight, grad_bias}};
    const GpuArray<float> totals = SumOverLines(kSumLinesBackward, pass);
    pass.sums = totals.get();
    RunOverLines(kNormLinesBackward, kLinesOfThread, pass);
  }

  void Attend(const Attention& attention, Heads out) override { cuda::Attend(attention, out); }
  void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                      Heads grad_value) override {
    cuda::AttendBackward(attention, grad, grad_query, grad_key, grad_value);
  }

  void Recur(const Recurrence& r, const float* inputs) override {
    const int64_t wide = 4 * r.hidden;
    const FloatBuffer zeros = Zeros(r.hidden);
    for (int64_t step = 0; step < r.steps; ++step) {
      const float* last = r.outputs + (std::max<int64_t>(step - 1, 0) * r.batch * r.hidden);
      Multiply({r.batch,
                wide,
                step == 0 ? 0 : r.hidden,
                {last, r.hidden, 1},
                {r.weight, 1, r.hidden},
                r.gates + (step * r.batch * wide),
                wide},
               {});
      Launch(kStepLstm, r.batch * kLogicalLanes,
             {r, step, zeros.get(), inputs, nullptr, nullptr, nullptr});
    }
  }

  void RecurBackward(const Recurrence& r, const float* grad, float* grad_inputs,
                     float* grad_weight) override {
    const int64_t wide = 4 * r.hidden;
    const FloatBuffer zeros = Zeros(r.hidden);
    const FloatBuffer later_grad = Zeros(r.batch * r.hidden);
    const FloatBuffer grad_state = Zeros(r.batch * r.hidden);
    for (int64_t step = r.steps - 1; step >= 0; --step) {
      Launch(kStepLstmBackward, r.batch * kLogicalLanes,
             {r, step, zeros.get(), grad, later_grad.get(), grad_state.get(), grad_inputs});
      Multiply({r.batch,
                r.hidden,
                wide,
                {grad_inputs + (step * r.batch * wide), wide, 1},
                {r.weight, r.hidden, 1},
                later_grad.get(),
                r.hidden},
               {});
    }
    Multiply(r.WeightGradient(grad_inputs, grad_weight), {});
  }

  ConvolutionAlgorithm AlgorithmFor(const Convolution& shape) override {
    return GpuAlgorithmFor(shape);
  }

  void MaxPool(int64_t batch, int64_t channels, const Windows& windows, const float* x, float* y,
               int64_t* chosen) override {
    const ConvolutionPass images = OverOutputs({batch, channels, channels, windows}, x, y);
    Launch(kPoolLargest, images.threads, {images, chosen});
  }
  void MaxPoolBackward(int64_t batch, int64_t channels, const Windows& windows, const float* grad,
                       const int64_t* chosen, float* grad_x) override {
    const ConvolutionPass images = OverInputs({batch, channels, channels, windows}, grad, grad_x);
    Launch(kPoolLargestBackward, images.threads, {images, const_cast<int64_t*>(chosen)});
  }
  void AveragePool(const Averages& a, const float* x, float* y) override {
    Average(kPoolAverages, a, std::ssize(a.rows) * std::ssize(a.columns), x, y);
  }
  void AveragePoolBackward(const Averages& a, const float* grad, float* grad_x) override {
    Average(kPoolAveragesBackward, a, a.height * a.width, grad, grad_x);
  }

  void SumBags(const Bags& bags, const float* table, float* out) override {
    const auto starts = Uploaded(bags.starts);
    const auto rows = Uploaded<int64_t>({bags.rows, static_cast<size_t>(bags.starts.back())});
    RowRuns runs = RunsOver(bags.width, bags.weights, table, out);
    runs.runs = std::ssize(bags.starts) - 1;
    runs.starts = starts.get();
    runs.sources = rows.get();
    Launch(kSumRowRuns, runs.runs * runs.width, runs);
  }

  void SumBagsBackward(const Bags& bags, const float* grad, float* grad_table) override {
    std::vector<int64_t> bag_of;
    for (int64_t bag = 0; bag + 1 < std::ssize(bags.starts); ++bag) {
      bag_of.resize(bags.starts[bag + 1] - bags.starts[0], bag);
    }
    Clear(grad_table, bags.table_rows * bags.width * sizeof(float));
    const float* weights = bags.weights == nullptr ? nullptr : bags.weights + bags.starts[0];
    AddByRow({bags.rows + bags.starts[0], bag_of.size()}, bag_of, -1,
             RunsOver(bags.width, weights, grad, grad_table));
  }

  void GatherRows(const Lookup& lookup, const float* table, float* out) override {
    const auto rows = Uploaded(lookup.rows);
    RowRuns runs = RunsOver(lookup.width, nullptr, table, out);
    runs.runs = std::ssize(lookup.rows);
    runs.sources = rows.get();
    Launch(kSumRowRuns, runs.runs * runs.width, runs);
  }

  void AddToRows(const Lookup& lookup, int64_t skipped, const float* terms, float* table) override {
    AddByRow(lookup.rows, {}, skipped, RunsOver(lookup.width, nullptr, terms, table));
  }

  void NllLoss(const Likelihood& in, const float* log_probabilities, float* losses) override {
    Score(in, /*backward=*/false, log_probabilities, 1, losses);
  }
  void NllLossBackward(const Likelihood& in, const float* grad, float divisor,
                       float* out) override {
    Score(in, /*backward=*/true, grad, divisor, out);
  }

  void FillUniform(const RandomStream& stream, float low, float high,
                   std::span<float> out) override {
    Draw(Distribution::kUniform, stream, low, high, out);
  }
  void FillNormal(const RandomStream& stream, double mean, double deviation,
                  std::span<float> out) override {
    Draw(Distribution::kNormal, stream, mean, deviation, out);
  }
  void FillBernoulli(const RandomStream& stream, double probability,
                     std::span<float> out) override {
    Draw(Distribution::kBernoulli, stream, probability, 0, out);
  }

  void ForRanges(int64_t count, int64_t /*item_floats*/,
                 absl::FunctionRef<void(int64_t, int64_t)> range) override {
    if (count > 0) range(0, count);
  }
  void Adam(int64_t n, const AdamFactors& factors, const float* grad, float* weight, float* mean,
            float* square) override {
    Launch(kUpdateByAdam, ThreadsFor(n), {n, factors, grad, weight, {mean, square}});
  }
  void Adadelta(int64_t n, const AdadeltaFactors& factors, const float* grad, float* weight,
                float* square, float* update_square) override {
    Launch(kUpdateByAdadelta, ThreadsFor(n), {n, factors, grad, weight, {square, update_square}});
  }
  void Sgd(int64_t n, const SgdFactors& factors, const float* grad, float* weight,
           float* velocity) override {
    Launch(kUpdateBySgd, ThreadsFor(n), {n, factors, grad, weight, {velocity, nullptr}});
  }

 private:
  FloatBuffer Zeros(int64_t count) {
    FloatBuffer zeros = Allocate(count);
    Clear(zeros.get(), count * sizeof(float));
    return zeros;
  }

  TileSize tiles_;
};

}  // namespace

Kernels& GpuKernels(TileSize tiles) {
  static auto* const all = new std::array{OnGpu(TileSize::kFastest), OnGpu(TileSize::kLarge),
                                          OnGpu(TileSize::kMedium), OnGpu(TileSize::kSmall)};
  return (*all)[static_cast<int>(tiles)];
}

}  // namespace verbatim::numerics::cuda

// Each GPU kernel's name and its one argument, for the host that launches it and for the .cu file
// that defines it. All pointers lead into the GPU's memory.
//
// "A thread for each X" means that threads are numbered over the whole grid, in the order of X.
#ifndef VERBATIM_NUMERICS_CUDA_KERNELS_ARGUMENTS_H_
#define VERBATIM_NUMERICS_CUDA_KERNELS_ARGUMENTS_H_

#include <array>
#include <cstdint>

#include "numerics/attention.h"
#include "numerics/batch_norm.h"
#include "numerics/convolution.h"
#include "numerics/cuda/kernels/exact_operands.h"
#include "numerics/layer_norm.h"
#include "numerics/likelihood.h"
#include "numerics/lstm.h"
#include "numerics/mapping.h"
#include "numerics/matrix.h"
#include "numerics/pooling.h"
#include "numerics/routines.h"

namespace verbatim::numerics::cuda {

template <typename Struct>
struct Kernel {
  using Argument = Struct;

  const char* name;
  int threads = 256;     // In a block.
  int least_blocks = 1;  // That a multiprocessor must hold, which bounds the registers.
};

// elementwise.cu. These kernels loop, so any number of threads will do.

inline constexpr Kernel<Mapping> kMapFloats = {"MapFloats"};
inline constexpr Kernel<Mapping> kMapDoubles = {"MapDoubles"};

template <typename Factors>
struct Update {
  int64_t n;
  Factors factors;
  const float* grad;
  float* weight;
  std::array<float*, 2> slots;
};
inline constexpr Kernel<Update<AdamFactors>> kUpdateByAdam = {"UpdateByAdam"};
inline constexpr Kernel<Update<AdadeltaFactors>> kUpdateByAdadelta = {"UpdateByAdadelta"};
inline constexpr Kernel<Update<SgdFactors>> kUpdateBySgd = {"UpdateBySgd"};

enum class Distribution : uint8_t { kUniform, kNormal, kBernoulli };
struct Draws {
  Distribution distribution;
  double p;  // The lower bound, the mean or the probability.
  double q;  // The upper bound or the deviation.
  uint64_t key;
  uint64_t item;
  int64_t n;
  float* out;
};
inline constexpr Kernel<Draws> kDraw = {"Draw"};

struct LikelihoodPass {
  Likelihood likelihood;
  bool backward;
  const float* in;
  float divisor;
  float* out;
};
inline constexpr Kernel<LikelihoodPass> kScoreTargets = {"ScoreTargets"};

// rows.cu: 16 threads for each row, one for each of its lanes.

inline constexpr int kRowKernelThreads = 128;

inline constexpr Kernel<RowMapping> kMapEachRow = {"MapEachRow", kRowKernelThreads};

struct LayerNormPass {
  LayerNormOperands operands;
  const float* bias_or_grad;
  float epsilon;
  float* out;
};
inline constexpr Kernel<LayerNormPass> kNormRows = {"NormRows", kRowKernelThreads};
inline constexpr Kernel<LayerNormPass> kNormRowsBackward = {"NormRowsBackward", kRowKernelThreads};

// A row here is a block of a long sum. sums[rows, blocks] comes from x[rows, terms].
struct BlockSums {
  int64_t rows;
  int64_t terms;
  int64_t blocks;
  const float* x;
  float* sums;
  double divisor;
  float* out;
};
inline constexpr Kernel<BlockSums> kSumBlocks = {"SumBlocks", kRowKernelThreads};
// A thread for each row of `sums`.
inline constexpr Kernel<BlockSums> kJoinBlocks = {"JoinBlocks"};

// As many arrays as fit into a kernel's argument. Array i has the blocks from starts[i] on.
struct SquareSums {
  static constexpr int kMostArrays = 160;

  int arrays;
  std::array<const float*, kMostArrays> values;
  std::array<int64_t, kMostArrays> sizes;
  std::array<int32_t, kMostArrays + 1> starts;
  float* sums;
};
inline constexpr Kernel<SquareSums> kSumSquaresOfBlocks = {"SumSquaresOfBlocks", kRowKernelThreads};

// A row is an example. The pointers of `recurrence`, `inputs` and `grad` cover all steps.
struct LstmPass {
  Recurrence recurrence;
  int64_t step;
  const float* zeros;
  const float* inputs_or_grad;
  const float* later_grad;
  float* grad_state;
  float* grad_inputs;
};
inline constexpr Kernel<LstmPass> kStepLstm = {"StepLstm", kRowKernelThreads};
inline constexpr Kernel<LstmPass> kStepLstmBackward = {"StepLstmBackward", kRowKernelThreads};

// columns.cu: each thread goes down a column.

// One level of a column sum: out[groups, blocks, columns] from x[groups, rows, columns].
struct ColumnSums {
  int64_t groups;
  int64_t rows;
  int64_t blocks;
  int64_t columns;
  const float* x;
  float* out;
};
inline constexpr Kernel<ColumnSums> kSumColumnBlocks = {"SumColumnBlocks", 128};
// The same first level, of the terms of the weight's gradient.
inline constexpr Kernel<LayerNormPass> kSumNormTerms = {"SumNormTerms", 128};

// A thread for each place in a line and each group of lines: kLinesInBlock for the sums,
// [2, blocks, length], and else kLinesOfThread.
inline constexpr int kLinesOfThread = 4;
struct BatchNormPass {
  BatchNorm norm;
  int64_t length;
  int64_t groups;
  const float* residual_or_grad;
  bool own_statistics;
  float* sums;  // For the last two kernels, their totals [2, channels].
  float* out;
  std::array<float*, 2> by_channel;  // The mean and variance, or the weight's and bias's gradients.
};
inline constexpr Kernel<BatchNormPass> kSumLines = {"SumLines", 128};
inline constexpr Kernel<BatchNormPass> kSumLinesBackward = {"SumLinesBackward", 128};
inline constexpr Kernel<BatchNormPass> kNormLines = {"NormLines"};
inline constexpr Kernel<BatchNormPass> kNormLinesBackward = {"NormLinesBackward"};
// A thread for each channel.
inline constexpr Kernel<BatchNormPass> kFinishChannels = {"FinishChannels"};

// Run i goes into row targets[i] of `out`. It adds up the rows sources[e] of `in`, for e from
// starts[i] up to starts[i + 1], each times weights[entries[e]]. A null list of indices is 0, 1, 2
// and so on. Without `starts`, row sources[i] is copied. A thread for each run and column.
struct RowRuns {
  int64_t runs;
  int64_t width;
  const int64_t* starts;
  const int64_t* targets;
  const int64_t* sources;
  const int64_t* entries;
  const float* weights;
  const float* in;
  float* out;
  bool accumulate;
};
inline constexpr Kernel<RowRuns> kSumRowRuns = {"SumRowRuns"};

// product.cu and attention.cu: a block for each tile of outputs.

// A thread holds `thread_rows` by `thread_columns` outputs, and a warp 4 by 8 such threads. Shared
// memory holds `stages` times `depth` terms.
struct Tiling {
  constexpr int Threads() const { return rows / thread_rows * (columns / thread_columns); }

  int rows;
  int columns;
  int depth;
  int stages;
  int thread_rows;
  int thread_columns;
  bool sums_in_registers;  // Else the sum of the finished chains waits in the output.
};
inline constexpr Tiling kLargeTiles = {128, 128, 16, 2, 8, 8, false};
inline constexpr Tiling kMediumTiles = {64, 64, 16, 3, 4, 8, true};
inline constexpr Tiling kSmallTiles = {32, 32, 16, 4, 4, 4, true};

// The blocks of `block_length` terms are shared evenly among `slabs` outputs, `slab_stride` apart.
struct Products {
  Product first;
  ProductBatch batch;
  int64_t block_length;
  int64_t slabs;
  int64_t slab_stride;
};
inline constexpr Kernel<Products> kMultiplyLarge = {"MultiplyLarge", kLargeTiles.Threads(), 2};
inline constexpr Kernel<Products> kMultiplyMedium = {"MultiplyMedium", kMediumTiles.Threads(), 3};
inline constexpr Kernel<Products> kMultiplySmall = {"MultiplySmall", kSmallTiles.Threads(), 4};

// Finishes `product` from chains[blocks, m, n]. A thread for each output.
struct Chains {
  Product product;
  int64_t blocks;
  const float* chains;
};
inline constexpr Kernel<Chains> kAddChains = {"AddChains"};

// A table is [head, query, pitch], for some of the heads. The products are those of attention.cc.
enum class AttentionProduct : uint8_t { kCompare, kGather, kScatter };
struct AttentionPass {
  constexpr int64_t TileRows() const {
    return product == AttentionProduct::kGather ? kQueriesInBlock : kMediumTiles.rows;
  }
  constexpr int64_t Down() const {
    const int64_t rows = product == AttentionProduct::kScatter ? attention.keys : attention.queries;
    return (rows + TileRows() - 1) / TileRows();
  }
  constexpr int64_t Across() const {
    const int64_t n = product == AttentionProduct::kCompare ? attention.keys : attention.features;
    return (n + kMediumTiles.columns - 1) / kMediumTiles.columns;
  }

  Attention attention;
  int64_t first_head;
  int64_t heads;
  int64_t pitch;
  AttentionProduct product;
  float* table;
  Heads by_query;
  Heads by_key;
  const float* weights;  // For WeighKeys: null, or the forward pass's table.
};
inline constexpr Kernel<AttentionPass> kMultiplyHeads = {"MultiplyHeads", kMediumTiles.Threads(),
                                                         3};
// The softmax of the table, or its gradient. 16 threads for each row.
inline constexpr Kernel<AttentionPass> kWeighKeys = {"WeighKeys", kRowKernelThreads};

// convolution.cu and pooling.cu: a thread for each value written, or each tile and channel.

struct ConvolutionPass {
  Convolution shape;
  int64_t height;  // Of the output.
  int64_t width;
  int64_t threads;
  const float* in;
  const float* other;  // The second factor.
  const float* bias;
  float* out;
};
inline constexpr Kernel<ConvolutionPass> kGatherPatches = {"GatherPatches"};
inline constexpr Kernel<ConvolutionPass> kAddPatches = {"AddPatches"};
inline constexpr Kernel<ConvolutionPass> kDepthwise = {"Depthwise"};
inline constexpr Kernel<ConvolutionPass> kDepthwiseInputGradient = {"DepthwiseInputGradient"};
// Into [image, band, channel, tap].
inline constexpr Kernel<ConvolutionPass> kDepthwiseBands = {"DepthwiseBands"};

// Between images and planes[point, tile, channel].
struct WinogradImages {
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t tiles;
  const float* in;
  const float* bias;
  float* out;
};
inline constexpr Kernel<WinogradImages> kTransformInputs = {"TransformInputs", 128};
inline constexpr Kernel<WinogradImages> kTransformGradients = {"TransformGradients", 128};
inline constexpr Kernel<WinogradImages> kTransformOutputs = {"TransformOutputs", 128};

// Between weights[slab, filter, tap] and planes[slab, point, filter].
struct WinogradFilters {
  int64_t slabs;
  int64_t filters;
  bool turned;
  const float* in;
  float* out;
};
inline constexpr Kernel<WinogradFilters> kTransformFilters = {"TransformFilters", 128};
inline constexpr Kernel<WinogradFilters> kTransformFiltersBack = {"TransformFiltersBack", 128};

struct MaxPoolPass {
  ConvolutionPass images;
  int64_t* chosen;
};
inline constexpr Kernel<MaxPoolPass> kPoolLargest = {"PoolLargest"};
inline constexpr Kernel<MaxPoolPass> kPoolLargestBackward = {"PoolLargestBackward"};

struct AveragePass {
  ConvolutionPass images;  // Its windows give the input's size alone.
  const Stretch* rows;
  const Stretch* columns;
};
inline constexpr Kernel<AveragePass> kPoolAverages = {"PoolAverages"};
inline constexpr Kernel<AveragePass> kPoolAveragesBackward = {"PoolAveragesBackward"};

// exact.cu

// Divides numbers below 2^31 by a product and a shift (Granlund and Montgomery, 1994).
struct Divisor {
  static constexpr Divisor Of(int64_t size) {
    int shift = 0;
    while ((int64_t{1} << shift) < size) ++shift;
    return {static_cast<uint32_t>((uint64_t{1} << (31 + shift)) / size + 1), 31 + shift};
  }
  constexpr uint32_t Quotient(uint32_t x) const {
    return static_cast<uint32_t>((uint64_t{x} * factor) >> shift);
  }

  uint32_t factor;
  int shift;
};

inline constexpr int kExactValuesOfThread = 4;
struct ExactPass {
  ExactOp op;
  uint32_t count;
  std::array<Divisor, kMostDims> divisors;
};
// The first needs float32 throughout, and has no operand c.
inline constexpr Kernel<ExactPass> kExactlyOnFloats = {"ExactlyOnFloats"};
inline constexpr Kernel<ExactPass> kExactly = {"Exactly"};
// 16 threads for each row.
inline constexpr Kernel<RowExtremes> kFindExtremes = {"FindExtremes", kRowKernelThreads};

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_KERNELS_ARGUMENTS_H_

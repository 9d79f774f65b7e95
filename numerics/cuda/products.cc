#include "numerics/cuda/products.h"

#include <algorithm>
#include <array>

#include "numerics/cuda/gpu.h"
#include "numerics/cuda/kernels/arguments.h"
#include "numerics/divide_up.h"

namespace verbatim::numerics::cuda {
namespace {

struct TileKernel {
  Kernel<Products> kernel;
  Tiling tiling;
  double speed;  // On a busy multiprocessor, relative to the first.
};

// In the order of TileSize.
constexpr std::array<TileKernel, 3> kTileKernels = {{{kMultiplyLarge, kLargeTiles, 1},
                                                     {kMultiplyMedium, kMediumTiles, 0.75},
                                                     {kMultiplySmall, kSmallTiles, 0.5}}};

int64_t TilesOf(const Products& all, const Tiling& tiling) {
  return DivideUp(all.first.m, tiling.rows) * DivideUp(all.first.n, tiling.columns) *
         all.batch.count * all.slabs;
}

// The busiest multiprocessor's time, in its cycles for 128 FMAs.
double TimeOf(const Products& all, const TileKernel& tiles) {
  constexpr double kTermsToStart = 48;
  constexpr double kThreadsToBeBusy = 256;
  const auto turns = static_cast<double>(DivideUp(TilesOf(all, tiles.tiling), Multiprocessors()));
  const double busy = std::min(1.0, 0.2 + (turns * tiles.kernel.threads / kThreadsToBeBusy));
  const double terms = static_cast<double>(DivideUp(all.first.k, all.slabs)) + kTermsToStart;
  return turns * tiles.tiling.rows * tiles.tiling.columns * terms / (128 * tiles.speed * busy);
}

const TileKernel& FastestFor(const Products& all) {
  return *std::ranges::min_element(kTileKernels, {},
                                   [&](const TileKernel& tiles) { return TimeOf(all, tiles); });
}

void Run(const Products& all, const TileKernel& tiles) {
  Launch(tiles.kernel, TilesOf(all, tiles.tiling) * tiles.kernel.threads, all);
}

// With few outputs and many terms, each chain of each tile gets a block of its own.
bool MultipliesByChains(const Products& whole) {
  constexpr double kTimeToLaunch = 5000;
  constexpr double kFloatsInUnitOfTime = 300;
  const Product& p = whole.first;
  Products chains = whole;
  chains.slabs = DivideUp(p.k, whole.block_length);
  if (whole.batch.count > 1 || chains.slabs <= 1) return false;
  chains.slab_stride = p.m * p.n;
  const int64_t floats = chains.slabs * chains.slab_stride;
  const double adding = kTimeToLaunch + (static_cast<double>(floats) / kFloatsInUnitOfTime);
  if (TimeOf(chains, FastestFor(chains)) + adding >= TimeOf(whole, FastestFor(whole))) return false;
  const auto sums = AllocateArray<float>(floats);
  chains.first = {p.m, p.n, p.k, p.a, p.b, sums.get(), p.n};
  Run(chains, FastestFor(chains));
  Launch(kAddChains, p.m * p.n, {p, chains.slabs, sums.get()});
  return true;
}

// The weights of some heads: all, unless their tables would be larger than this.
class HeadGroup {
 public:
  static constexpr int64_t kMostFloats = 128 << 20;

  template <typename Body>
  static void ForEach(const Attention& attention, Body body) {
    const int64_t all = attention.batch * attention.heads;
    const int64_t pitch = DivideUp(attention.keys, 4) * 4;
    if (attention.queries == 0) return body(HeadGroup(attention, 0, all, pitch));
    const int64_t most = std::max<int64_t>(kMostFloats / (attention.queries * pitch), 1);
    for (int64_t first = 0; first < all; first += most) {
      body(HeadGroup(attention, first, std::min(most, all - first), pitch));
    }
  }

  float* weights() const { return weights_.get(); }
  GpuArray<float> NewTable() const {
    return AllocateArray<float>(pass_.heads * pass_.attention.queries * pass_.pitch);
  }

  void Multiply(AttentionProduct product, float* table, Heads by_query, Heads by_key) const {
    AttentionPass pass = pass_;
    pass.product = product;
    pass.table = table;
    pass.by_query = by_query;
    pass.by_key = by_key;
    Launch(kMultiplyHeads, pass.heads * pass.Down() * pass.Across() * kMultiplyHeads.threads, pass);
  }

  // The softmax in place or, given its result, its gradient.
  void Weigh(float* table, const float* result) const {
    AttentionPass pass = pass_;
    pass.table = table;
    pass.weights = result;
    Launch(kWeighKeys, pass.heads * pass.attention.queries * kLogicalLanes, pass);
  }

 private:
  HeadGroup(const Attention& attention, int64_t first, int64_t heads, int64_t pitch)
      : pass_{attention, first, heads, pitch, {}, nullptr, {}, {}, nullptr}, weights_(NewTable()) {
    Multiply(AttentionProduct::kCompare, weights(), attention.query, attention.key);
    Weigh(weights(), nullptr);
  }

  AttentionPass pass_;
  GpuArray<float> weights_;
};

}  // namespace

void Multiply(const Product& first, const ProductBatch& batch, TileSize size) {
  // Only tiles with their sums in registers write an output without a term.
  if (first.k == 0) return Run({first, batch, 1, 1, 0}, kTileKernels.back());
  const Products all = {first, batch, BlockLength(first.k), 1, 0};
  if (size != TileSize::kFastest) return Run(all, kTileKernels[static_cast<int>(size) - 1]);
  if (!MultipliesByChains(all)) Run(all, FastestFor(all));
}

void MultiplyInSlabs(const Product& first, const ProductBatch& batch, int64_t block_length,
                     int64_t slabs, int64_t slab_stride) {
  const Products all = {first, batch, block_length, slabs, slab_stride};
  Run(all, FastestFor(all));
}

void Attend(const Attention& attention, Heads out) {
  HeadGroup::ForEach(attention, [&](const HeadGroup& group) {
    group.Multiply(AttentionProduct::kGather, group.weights(), out, attention.value);
  });
}

void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                    Heads grad_value) {
  HeadGroup::ForEach(attention, [&](const HeadGroup& group) {
    const GpuArray<float> grad_weights = group.NewTable();
    group.Multiply(AttentionProduct::kScatter, group.weights(), grad, grad_value);
    group.Multiply(AttentionProduct::kCompare, grad_weights.get(), grad, attention.value);
    group.Weigh(grad_weights.get(), group.weights());
    group.Multiply(AttentionProduct::kGather, grad_weights.get(), grad_query, attention.key);
    group.Multiply(AttentionProduct::kScatter, grad_weights.get(), attention.query, grad_key);
  });
}

}  // namespace verbatim::numerics::cuda

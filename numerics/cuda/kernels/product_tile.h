// How a block of threads computes one tile of a matrix product, in the order of matrix.h.
//
// Each output belongs to one thread, which takes its terms one after another, so a chain of FMAs
// needs nothing that a fast product on CUDA cores does not do anyway. What is particular is that a
// chain may have any length, and is never padded with zeros, which could turn a -0 into 0.
#ifndef VERBATIM_NUMERICS_CUDA_KERNELS_PRODUCT_TILE_H_
#define VERBATIM_NUMERICS_CUDA_KERNELS_PRODUCT_TILE_H_

#include "numerics/cuda/kernels/prelude.h"

namespace verbatim::numerics::cuda {

// Four floats that move in one instruction.
struct alignas(16) Quad {
  std::array<float, 4> values;
};

VERBATIM_INLINE bool IsAligned(const float* data, int64_t stride) {
  return ((reinterpret_cast<uintptr_t>(data) / sizeof(float)) | stride) % 4 == 0;
}

// The same value, but the compiler neither moves what follows from it out of a loop, where it would
// take up registers, nor works it out anew inside one.
VERBATIM_INLINE int Opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}
VERBATIM_INLINE int64_t Opaque(int64_t value) { return value + Opaque(0); }

// Copies from global to shared memory that pass by the registers. The shim has its own. CUDA's
// __pipeline_memcpy_async() would have the address in shared memory worked out anew for each.
#ifdef __CUDACC__
using SharedAddress = int;

VERBATIM_INLINE SharedAddress AddressInShared(float* shared) {
  return static_cast<int>(__cvta_generic_to_shared(shared));
}
template <int kBytes>
VERBATIM_INLINE void StartCopy(bool wanted, SharedAddress to, const float* from) {
  if constexpr (kBytes == 16) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }" ::
            "r"(int{wanted}),
        "r"(to), "l"(from)
        : "memory");
  } else {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], 4; }" ::"r"(
            int{wanted}),
        "r"(to), "l"(from)
        : "memory");
  }
}
VERBATIM_INLINE void EndBatchOfCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
// For all but the latest batches.
template <int kLatest>
VERBATIM_INLINE void WaitForCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kLatest) : "memory");
}
#endif

// A tile's outputs are the first m rows and n columns of `product`, as far as the tile reaches. It
// takes the terms from `begin` up to k, in chains of `block_length`.
struct TileJob {
  Product product;
  int64_t begin;
  int64_t block_length;
  // What the chains are added to, unless the product accumulates. Adding to -0 changes no value.
  float start = -0.0F;
};

// One operand on its way into shared memory, where a stage holds kDepth terms as [term][side].
// Where the operand ends the stage keeps what it had, which reaches no output that is stored.
template <int kSide, int kDepth, int kThreads>
class Panel {
 public:
  static constexpr int kPitch = kSide + 4;  // So that eight terms of four sides meet all banks.
  static constexpr int kFloats = kDepth * kPitch;

  // `operand` is [sides, terms].
  VERBATIM_INLINE Panel(MatrixView operand, int sides, int64_t first_term, float* shared)
      : side_stride_(operand.row_stride), term_stride_(operand.column_stride) {
    const bool small = std::max(side_stride_, term_stride_) < kLongestStride;
    in_quads_ =
        small && side_stride_ == 1 && sides % 4 == 0 && IsAligned(operand.data, term_stride_);
    along_terms_ = small && term_stride_ == 1;
    const int side = in_quads_ ? threadIdx.x % (kSide / 4) * 4 : threadIdx.x / 8;
    sides_left_ = Opaque(sides - side);
    place_ = Opaque(AddressInShared(shared + (Term() * kPitch) + side));
    from_ = operand.At(side, first_term + Term());
  }

  // Starts to copy the next terms, up to kDepth of them. Each instruction here takes the place of
  // an FMA, so the two usual layouts have code of their own.
  VERBATIM_INLINE void Request(int terms, int stage) {
    const SharedAddress to = place_ + (4 * stage);
    if (terms == kDepth && in_quads_) {
      CopyQuads(kDepth, to);
      from_ += kDepth * static_cast<int>(term_stride_);
    } else if (terms == kDepth && along_terms_) {
      CopySingly(kDepth, static_cast<int>(side_stride_), 1, to);
      from_ += kDepth;
    } else {
      in_quads_
          ? CopyQuads(Opaque(terms - Term()), to)
          : CopySingly(Opaque(terms - Term()), Opaque(side_stride_), Opaque(term_stride_), to);
      from_ += terms * term_stride_;
    }
  }

 private:
  // Below this, offsets within a stage fit in an int.
  static constexpr int64_t kLongestStride = (int64_t{1} << 31) / kSide;

  // This thread's first.
  VERBATIM_INLINE int Term() const {
    return in_quads_ ? threadIdx.x / (kSide / 4) : threadIdx.x % 8;
  }

  VERBATIM_INLINE void CopyQuads(int terms, SharedAddress to) const {
    VERBATIM_UNROLL(8)
    for (int i = 0; i < kDepth; i += kThreads * 4 / kSide) {
      StartCopy<16>(i < terms && sides_left_ > 0, to + (4 * i * kPitch),
                    from_ + (i * static_cast<int>(term_stride_)));
    }
  }

  // A warp copies eight terms of four sides.
  template <typename Stride>
  VERBATIM_INLINE void CopySingly(int terms, Stride side_stride, Stride term_stride,
                                  SharedAddress to) const {
    VERBATIM_UNROLL(16)
    for (int j = 0; j < kSide; j += kThreads / 8) {
      const float* from = from_ + (j * side_stride);
      VERBATIM_UNROLL(4)
      for (int i = 0; i < kDepth; i += 8) {
        StartCopy<4>(i < terms && j < sides_left_, to + (4 * ((i * kPitch) + j)),
                     from + (i * term_stride));
      }
    }
  }

  int64_t side_stride_;
  int64_t term_stride_;
  bool in_quads_;
  bool along_terms_;
  // From this thread's first value in a stage on.
  int sides_left_;
  SharedAddress place_;
  const float* from_;
};

template <const Tiling& kTiling>
class Tile {
 public:
  static VERBATIM_INLINE void Multiply(const TileJob& job) {
    __shared__ std::array<Quad, kStages * kStage / 4> shared;
    Tile(job, shared[0].values.data()).Run();
  }

 private:
  static constexpr int kRows = kTiling.rows;
  static constexpr int kColumns = kTiling.columns;
  static constexpr int kDepth = kTiling.depth;
  static constexpr int kStages = kTiling.stages;
  static constexpr int kOwnRows = kTiling.thread_rows;
  static constexpr int kOwnColumns = kTiling.thread_columns;
  static constexpr bool kSumsInRegisters = kTiling.sums_in_registers;
  static constexpr int kWarpsAcross = kColumns / (8 * kOwnColumns);
  using Left = Panel<kRows, kDepth, kTiling.Threads()>;
  using Right = Panel<kColumns, kDepth, kTiling.Threads()>;
  static constexpr int kStage = Left::kFloats + Right::kFloats;
  using Outputs = std::array<std::array<Quad, kOwnColumns / 4>, kOwnRows>;

  // A thread has quads of rows 16 apart and of columns 32 apart. Lanes that are 1 apart share their
  // rows, and those 2 apart their columns, which halves the time of reading shared memory.
  VERBATIM_INLINE Tile(const TileJob& job, float* shared)
      : job_(job),
        rows_(static_cast<int>(std::min<int64_t>(job.product.m, kRows))),
        columns_(static_cast<int>(std::min<int64_t>(job.product.n, kColumns))),
        row_((threadIdx.x / 32 / kWarpsAcross * 4 * kOwnRows) + (threadIdx.x / 2 % 2 * 4) +
             (threadIdx.x / 16 % 2 * 8)),
        column_((threadIdx.x / 32 % kWarpsAcross * 8 * kOwnColumns) + (threadIdx.x % 2 * 4) +
                (threadIdx.x / 4 % 4 * 8)),
        shared_(shared),
        left_(job.product.a, rows_, job.begin, shared),
        right_(job.product.b.Transposed(), columns_, job.begin, shared + Left::kFloats),
        unrequested_(static_cast<int>(std::max<int64_t>(job.product.k - job.begin, 0))) {}

  VERBATIM_INLINE void Run() {
    const int terms = unrequested_;
    VERBATIM_UNROLL(1)
    for (int i = 0; i < kStages - 1; ++i) Request(i * kStage);
    Outputs sums;
    if constexpr (kSumsInRegisters) {
      ForEachQuad([&](int i, int j) { chains_[i][j] = Start(); });
      if (job_.product.accumulate) Load([&](int i, int j, Quad old) { chains_[i][j] = old; });
      sums = chains_;
    }
    VERBATIM_UNROLL(1)
    for (int left = terms; left > 0;) {
      const int length = std::min(static_cast<int>(job_.block_length), left);
      Chain(length);
      const bool first = left == terms;
      left -= length;
      if constexpr (kSumsInRegisters) {
        ForEachQuad([&](int i, int j) { sums[i][j] = Plus(sums[i][j], chains_[i][j]); });
      } else {
        // There are registers for the old values of four rows at a time.
        VERBATIM_UNROLL(4)
        for (int row = 0; row < kOwnRows; row += 4) {
          if (!first || job_.product.accumulate) {
            Load([&](int i, int j, Quad old) { chains_[i][j] = Plus(old, chains_[i][j]); }, row, 4);
          }
          Store(chains_, /*last=*/left == 0, row, 4);
        }
      }
    }
    if constexpr (kSumsInRegisters) Store(sums, /*last=*/true);
  }

  VERBATIM_INLINE void Chain(int length) {
    ForEachQuad([&](int i, int j) { chains_[i][j] = {}; });
    VERBATIM_UNROLL(1)
    for (; length >= kDepth; length -= kDepth) {
      Advance();
      VERBATIM_UNROLL(32)
      for (int term = 0; term < kDepth; ++term) TakeTerm(term);
    }
    if (length == 0) return;
    Advance();
    VERBATIM_UNROLL(1)
    for (int term = 0; term < length; ++term) TakeTerm(term);
  }

  // A stage never spans two chains.
  VERBATIM_INLINE void Request(int stage) {
    if (chain_unrequested_ == 0) {
      chain_unrequested_ = std::min(static_cast<int>(job_.block_length), unrequested_);
      unrequested_ -= chain_unrequested_;
    }
    const int terms = std::min(int{kDepth}, chain_unrequested_);
    chain_unrequested_ -= terms;
    left_.Request(terms, stage);
    right_.Request(terms, stage);
    EndBatchOfCopies();
  }

  // Past the barrier, the next stage has arrived, and no thread still reads the last.
  VERBATIM_INLINE void Advance() {
    WaitForCopies<kStages - 2>();
    __syncthreads();
    Request(stage_);
    stage_ = stage_ == (kStages - 1) * kStage ? 0 : stage_ + kStage;
  }

  VERBATIM_INLINE void TakeTerm(int term) {
    const float* left = shared_ + stage_ + (term * Left::kPitch) + row_;
    const float* right = shared_ + stage_ + Left::kFloats + (term * Right::kPitch) + column_;
    std::array<Quad, kOwnRows / 4> x;
    std::array<Quad, kOwnColumns / 4> y;
    VERBATIM_UNROLL(4)
    for (int i = 0; i < kOwnRows / 4; ++i) x[i] = *reinterpret_cast<const Quad*>(left + (16 * i));
    VERBATIM_UNROLL(4)
    for (int j = 0; j < kOwnColumns / 4; ++j)
      y[j] = *reinterpret_cast<const Quad*>(right + (32 * j));
    ForEachQuad([&](int i, int j) {
      VERBATIM_UNROLL(4)
      for (int c = 0; c < 4; ++c) {
        float& chain = chains_[i][j].values[c];
        chain = MulAdd(x[i / 4].values[i % 4], y[j].values[c], chain);
      }
    });
  }

  template <typename Body>
  static VERBATIM_INLINE void ForEachQuad(Body body, int first = 0, int count = kOwnRows) {
    VERBATIM_UNROLL(16)
    for (int i = first; i < first + count; ++i) {
      VERBATIM_UNROLL(4)
      for (int j = 0; j < kOwnColumns / 4; ++j) body(i, j);
    }
  }

  static VERBATIM_INLINE Quad Plus(Quad a, const Quad& b) {
    VERBATIM_UNROLL(4)
    for (int c = 0; c < 4; ++c) a.values[c] = Add(a.values[c], b.values[c]);
    return a;
  }

  VERBATIM_INLINE Quad Start() const { return {{job_.start, job_.start, job_.start, job_.start}}; }

  static VERBATIM_INLINE Quad LoadSome(const float* from, int count) {
    Quad quad;
    VERBATIM_UNROLL(4)
    for (int c = 0; c < 4; ++c) quad.values[c] = c < count ? from[c] : 0;
    return quad;
  }

  // Calls `whole(i, j, out)` for each quad that exists if all are aligned, and else
  // `part(i, j, out, count)` for every quad, of which `count` outputs exist.
  template <typename Whole, typename Part>
  VERBATIM_INLINE void ForEachOutput(Whole whole, Part part, int first_row, int own_rows) const {
    const int rows = Opaque(rows_ - row_);
    const int columns = Opaque(columns_ - column_);
    const int64_t stride = job_.product.out_stride;
    float* first = job_.product.out + (Opaque(row_) * stride) + column_;
    const auto row = [](int i) { return (i / 4 * 16) + (i % 4); };
    if (columns_ % 4 == 0 && IsAligned(job_.product.out, stride)) {
      ForEachQuad(
          [&](int i, int j) {
            if (row(i) >= rows || 32 * j >= columns) return;
            whole(i, j, reinterpret_cast<Quad*>(first + (row(i) * stride) + (32 * j)));
          },
          first_row, own_rows);
    } else {
      ForEachQuad(
          [&](int i, int j) {
            part(i, j, first + (row(i) * stride) + (32 * j),
                 row(i) < rows ? columns - (32 * j) : 0);
          },
          first_row, own_rows);
    }
  }

  template <typename Use>
  VERBATIM_INLINE void Load(Use use, int first_row = 0, int rows = kOwnRows) const {
    ForEachOutput(
        [&](int i, int j, const Quad* out) { use(i, j, *out); },
        [&](int i, int j, const float* out, int count) { use(i, j, LoadSome(out, count)); },
        first_row, rows);
  }

  VERBATIM_INLINE void Store(Outputs& sums, bool last, int first_row = 0,
                             int rows = kOwnRows) const {
    if (last && job_.product.bias != nullptr) {
      const int column = Opaque(column_);
      ForEachQuad(
          [&](int i, int j) {
            const int at = column + (32 * j);
            sums[i][j] = Plus(sums[i][j], LoadSome(job_.product.bias + at, columns_ - at));
          },
          first_row, rows);
    }
    ForEachOutput([&](int i, int j, Quad* out) { *out = sums[i][j]; },
                  [&](int i, int j, float* out, int count) {
                    VERBATIM_UNROLL(4)
                    for (int c = 0; c < 4; ++c) {
                      if (c < count) out[c] = sums[i][j].values[c];
                    }
                  },
                  first_row, rows);
  }

  const TileJob& job_;
  int rows_;
  int columns_;
  int row_;  // This thread's first.
  int column_;
  float* shared_;
  int stage_ = (kStages - 1) * kStage;  // Where the one that is being read starts.
  Left left_;
  Right right_;
  int unrequested_;  // The terms of later chains.
  int chain_unrequested_ = 0;
  Outputs chains_;
};

// The part of a product from this output on.
VERBATIM_INLINE Product From(Product product, int64_t row, int64_t column) {
  product.m -= row;
  product.n -= column;
  product.a = product.a.From(row, 0);
  product.b = product.b.From(0, column);
  product.out += (row * product.out_stride) + column;
  if (product.bias != nullptr) product.bias += column;
  return product;
}

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_KERNELS_PRODUCT_TILE_H_

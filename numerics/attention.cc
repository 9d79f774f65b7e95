#include "numerics/attention.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/functional/function_ref.h"
#include "numerics/buffer.h"
#include "numerics/matmul.h"
#include "numerics/parallel.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

// A block of queries of one head, and the keys that the last of them sees.
class Block {
 public:
  Block(const Attention& attention, int64_t head, int64_t first, float* scratch)
      : attention_(attention),
        head_(head),
        first_(first),
        rows_(std::min(kQueriesInBlock, attention.queries - first)),
        columns_(Visible(rows_ - 1)),
        weights_(scratch),
        grad_weights_(scratch + (rows_ * columns_)),
        factors_(attention.dropout > 0 ? scratch + (2 * rows_ * columns_) : nullptr) {
    Compare(attention.query, attention.key, weights_);
    for (int64_t row = 0; row < rows_; ++row) {
      float* weights = weights_ + (row * columns_);
      if (attention.mask.data == nullptr) {
        ActiveRoutines().softmax(Visible(row), attention.scale, weights, weights);
      } else {
        MaskedSoftmax(row, weights);
      }
      std::fill(weights + Visible(row), weights + columns_, 0.0F);
    }
    if (factors_ != nullptr) DrawFactors();
  }

  void Forward(Heads out) const { Gather(Dropped(weights_, weights_), attention_.value, out); }

  void Backward(Heads grad, Heads grad_query, Heads grad_key, Heads grad_value) const {
    Scatter(Dropped(weights_, grad_weights_), grad, grad_value);
    Compare(grad, attention_.value, grad_weights_);
    Dropped(grad_weights_, grad_weights_);
    for (int64_t row = 0; row < rows_; ++row) {
      float* grad_weights = grad_weights_ + (row * columns_);
      ActiveRoutines().softmax_backward(Visible(row), attention_.scale, grad_weights,
                                        weights_ + (row * columns_), grad_weights);
      std::fill(grad_weights + Visible(row), grad_weights + columns_, 0.0F);
    }
    Gather(grad_weights_, attention_.key, grad_query);
    Scatter(grad_weights_, attention_.query, grad_key);
  }

 private:
  int64_t Visible(int64_t row) const { return attention_.Visible(first_ + row); }
  float* ByKey(Heads array) const { return attention_.Start(array, head_); }
  float* ByQuery(Heads array) const { return ByKey(array) + (first_ * array.position_stride); }

  void MaskedSoftmax(int64_t row, float* scores) const {
    const float* mask = ByQuery(attention_.mask) + (row * attention_.mask.position_stride);
    const int64_t n = Visible(row);
    ActiveRoutines().map(
        {.formula = Formula::kScale, .n = n, .out = scores, .a = scores, .p = attention_.scale});
    ActiveRoutines().map({Formula::kAdd, n, scores, scores, mask});
    const auto hidden = [](float score) {
      return score == -std::numeric_limits<float>::infinity();
    };
    if (std::all_of(scores, scores + n, hidden)) {
      std::fill_n(scores, n, 0.0F);
    } else {
      ActiveRoutines().softmax(n, 1, scores, scores);
    }
  }

  void DrawFactors() const {
    const double kept = 1 - attention_.dropout;
    const auto threshold = static_cast<uint32_t>(std::min(kept * 0x1p32, 0x1p32 - 1));
    const auto factor = static_cast<float>(1 / kept);
    // Loops of a fixed length become vector code.
    std::array<uint32_t, 64> words = {};
    std::array<float, 64> factors = {};
    for (int64_t row = 0; row < rows_; ++row) {
      const int64_t start = ((head_ * attention_.queries) + first_ + row) * attention_.keys;
      for (int64_t key = 0; key < columns_;) {
        const int64_t skipped = (start + key) % 4;
        const int64_t count = std::min(std::ssize(words) - skipped, columns_ - key);
        ActiveRoutines().philox(DivideUp(skipped + count, 4), (start + key) / 4,
                                attention_.random_item, attention_.random_key, words.data());
        for (size_t i = 0; i < words.size(); ++i) factors[i] = words[i] < threshold ? factor : 0;
        std::copy_n(factors.begin() + skipped, count, factors_ + (row * columns_) + key);
        key += count;
      }
    }
  }

  // The table after dropout, which is written to `out` if there is any.
  const float* Dropped(const float* table, float* out) const {
    if (factors_ == nullptr) return table;
    ActiveRoutines().map({Formula::kTimes, rows_ * columns_, out, table, factors_});
    return out;
  }

  // table[query, key] = by_query[query] . by_key[key]
  void Compare(Heads by_query, Heads by_key, float* table) const {
    Multiply({.m = rows_,
              .n = columns_,
              .k = attention_.features,
              .a = {ByQuery(by_query), by_query.position_stride, 1},
              .b = {ByKey(by_key), 1, by_key.position_stride},
              .out = table,
              .out_stride = columns_});
  }

  // by_query = table by_key
  void Gather(const float* table, Heads by_key, Heads by_query) const {
    Multiply({.m = rows_,
              .n = attention_.features,
              .k = columns_,
              .a = {table, columns_, 1},
              .b = {ByKey(by_key), by_key.position_stride, 1},
              .out = ByQuery(by_query),
              .out_stride = by_query.position_stride});
  }

  // by_key += transposed(table) by_query
  void Scatter(const float* table, Heads by_query, Heads by_key) const {
    Multiply({.m = columns_,
              .n = attention_.features,
              .k = rows_,
              .a = {table, 1, columns_},
              .b = {ByQuery(by_query), by_query.position_stride, 1},
              .out = ByKey(by_key),
              .out_stride = by_key.position_stride,
              .accumulate = true});
  }

  const Attention& attention_;
  int64_t head_;  // Counted over the whole batch.
  int64_t first_;
  int64_t rows_;
  int64_t columns_;
  float* weights_;
  float* grad_weights_;
  float* factors_;  // Of dropout, or null.
};

void ForEachHead(const Attention& attention, absl::FunctionRef<void(int64_t, float*)> body) {
  const int64_t work = attention.queries * attention.keys * attention.features;
  ParallelRanges(attention.batch * attention.heads, work, [&](int64_t begin, int64_t end) {
    const FloatBuffer scratch = AllocateFloats(3 * kQueriesInBlock * attention.keys);
    for (int64_t head = begin; head < end; ++head) body(head, scratch.get());
  });
}

}  // namespace

void Attend(const Attention& attention, Heads out) {
  ForEachHead(attention, [&](int64_t head, float* scratch) {
    for (int64_t first = 0; first < attention.queries; first += kQueriesInBlock) {
      Block(attention, head, first, scratch).Forward(out);
    }
  });
}

void AttendBackward(const Attention& attention, Heads grad, Heads grad_query, Heads grad_key,
                    Heads grad_value) {
  ForEachHead(attention, [&](int64_t head, float* scratch) {
    for (const Heads& sums : {grad_key, grad_value}) {
      float* start = attention.Start(sums, head);
      for (int64_t key = 0; key < attention.keys; ++key) {
        std::fill_n(start + (key * sums.position_stride), attention.features, 0.0F);
      }
    }
    for (int64_t first = 0; first < attention.queries; first += kQueriesInBlock) {
      Block(attention, head, first, scratch).Backward(grad, grad_query, grad_key, grad_value);
    }
  });
}

}  // namespace verbatim::numerics

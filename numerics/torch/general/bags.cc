// Embedding bags with maxima, a padding index or float64, and the other rarer forms of a lookup.
#include <cstdint>

#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

constexpr int64_t kMean = 1;
constexpr int64_t kMax = 2;

// The entries that count.
struct Entries {
  Entries(In indices, In offsets, int64_t bag_count, int64_t padding_index) {
    const Tensor all_bags =
        at::searchsorted(offsets.to(at::kLong).contiguous(), Counting(indices.numel(), offsets),
                         false, /*right=*/true) -
        1;
    TORCH_CHECK((indices >= 0).all().item<bool>(), "an index is negative");
    places = (all_bags < bag_count).logical_and(indices != padding_index).nonzero().flatten();
    bags = all_bags.take(places);
    rows = indices.take(places).to(at::kLong);
  }

  Tensor Weighted(In terms, In weights) const {
    return weights.defined() ? terms * weights.take(places).unsqueeze(1) : terms;
  }

  Tensor places;
  Tensor bags;
  Tensor rows;
};

// The last result has the row of each maximum, or -1 for an empty bag.
Results<4> Bag(In table, In indices, In offsets, Unused /*scale_grad_by_freq*/, int64_t mode,
               Unused /*sparse*/, In weights, bool include_last_offset, int64_t padding_index) {
  const int64_t count = offsets.numel() - (include_last_offset ? 1 : 0);
  const Entries entries(indices, offsets, count, padding_index);
  const Tensor terms = entries.Weighted(table.index_select(0, entries.rows), weights);
  const Tensor sizes = entries.bags.bincount({}, count);
  const Tensor zeros = table.new_zeros({count, table.size(1)});
  if (mode != kMax) {
    const Tensor sums = zeros.index_add(0, entries.bags, terms);
    return {mode == kMean ? sums / sizes.clamp_min(1).unsqueeze(1) : sums, sizes.new_empty({0}),
            sizes, sizes.new_empty({0})};
  }
  const Tensor bags = entries.bags.unsqueeze(1).expand_as(terms);
  const Tensor largest = zeros.scatter_reduce(0, bags, terms, "amax", /*include_self=*/false);
  const int64_t none = terms.size(0);
  const Tensor winners =
      at::where(terms == largest.gather(0, bags), Counting(none, terms).unsqueeze(1), none);
  const Tensor first = sizes.new_full(zeros.sizes(), none).scatter_reduce(0, bags, winners, "amin");
  return {largest, sizes.new_empty({0}), sizes,
          at::constant_pad_nd(entries.rows, {0, 1}, -1).take(first)};
}

Tensor BagBackward(In grad, In indices, In offsets, Unused /*offset2bag*/, In sizes, In largest,
                   int64_t table_rows, bool scale_grad_by_freq, int64_t mode, bool sparse,
                   In weights, int64_t padding_index) {
  if (mode == kMax)
    return grad.new_zeros({table_rows, grad.size(1)})
        .scatter_add(0, largest.clamp_min(0), grad.masked_fill(largest < 0, 0));
  const Entries entries(indices, offsets, grad.size(0), padding_index);
  const Tensor terms =
      (mode == kMean ? grad / sizes.clamp_min(1).unsqueeze(1) : grad).index_select(0, entries.bags);
  return at::embedding_backward(entries.Weighted(terms, weights), entries.rows, table_rows, -1,
                                scale_grad_by_freq, sparse);
}

Tensor BagWeightsBackward(In grad, In table, In indices, In offsets, Unused /*offset2bag*/,
                          Unused /*mode*/, int64_t padding_index) {
  const Entries entries(indices, offsets, grad.size(0), padding_index);
  const Tensor slopes =
      (grad.index_select(0, entries.bags) * table.index_select(0, entries.rows)).sum(1);
  return grad.new_zeros({indices.numel()}).put(entries.places, slopes);
}

// A row that is named twice gets the same values twice.
Tensor RenormRows(In table, In indices, double most, double order) {
  const Tensor rows = indices.flatten().to(at::kLong);
  return table.index_put_({rows}, table.index({rows}).renorm(order, 0, most));
}

const bool kBags = RegisterGeneralOps({
    {"_embedding_bag", Typed<Bag>},
    {"_embedding_bag_backward", Typed<BagBackward>},
    {"_embedding_bag_forward_only", Typed<Bag>},
    {"_embedding_bag_per_sample_weights_backward", Typed<BagWeightsBackward>},
    {"embedding_renorm_", Typed<RenormRows>},
});

}  // namespace

}  // namespace verbatim::numerics::general

// Lookups, sorting, and sums at places that indices name. Terms that meet in one place are added in
// the order of the indices.
#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/reflection_pad1d.h>
#include <ATen/ops/reflection_pad2d.h>
#include <ATen/ops/replication_pad1d.h>
#include <ATen/ops/replication_pad2d.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "numerics/corrections.h"
#include "numerics/torch/indices.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

bool HasPlainRows(const at::Tensor& table) {
  return table.scalar_type() == at::kFloat && table.dim() == 2 && table.is_contiguous();
}

// The result has the indices' shape, and then the table's width.
at::Tensor GatherRows(const at::Tensor& table, const at::Tensor& index_tensor) {
  const CheckedIndices indices(index_tensor, table.size(0));
  const int64_t width = table.size(1);
  at::DimVector shape(index_tensor.sizes());
  shape.push_back(width);
  at::Tensor out = EmptyFloats(shape, table);
  KernelsFor(table).GatherRows({indices.values(), table.size(0), width}, Data(table), Data(out));
  return out;
}

OrStock Embedding(const at::Tensor& table, const at::Tensor& indices) {
  return HasPlainRows(table) ? OrStock(GatherRows(table, indices)) : std::nullopt;
}

OrStock IndexSelect(const at::Tensor& table, int64_t dim, const at::Tensor& indices) {
  return dim == 0 && indices.dim() == 1 ? Embedding(table, indices) : std::nullopt;
}

// Adds row i of `terms` to row indices[i] of the contiguous `sums`, unless that is `skipped`.
void AddRows(const at::Tensor& terms, const at::Tensor& index_tensor, const at::Tensor& sums,
             int64_t skipped = -1) {
  const CheckedIndices indices(index_tensor, sums.size(0));
  if (sums.numel() == 0) return;
  const int64_t width = sums.numel() / sums.size(0);
  TORCH_CHECK(terms.numel() == indices.size() * width, "terms of shape ", terms.sizes(),
              " do not fit ", indices.size(), " indices");
  KernelsFor(sums).AddToRows({indices.values(), sums.size(0), width}, skipped,
                             Data(Contiguous(terms)), Data(sums));
}

at::Tensor EmbeddingBackward(const Floats& grad, const at::Tensor& indices, int64_t rows,
                             int64_t padding_index, bool scale_grad_by_freq) {
  if (scale_grad_by_freq) Refuse("with scale_grad_by_freq");
  at::Tensor sums = EmptyFloats({rows, grad.size(-1)}, grad);
  KernelsFor(sums).Zero(Values(sums));
  AddRows(grad, indices, sums, padding_index);
  return sums;
}

at::Tensor IndexAdd(const Floats& start, int64_t dim, const at::Tensor& indices,
                    const Floats& terms, double alpha) {
  if (alpha != 1) Refuse("with alpha other than 1");
  const at::Tensor sums = start.transpose(0, dim).clone(at::MemoryFormat::Contiguous);
  AddRows(terms.transpose(0, dim), indices, sums);
  return Contiguous(sums.transpose(0, dim));
}

// Each element's own number, on the host. An op that only moves values moves these to say where
// each came from.
at::Tensor Places(at::IntArrayRef shape) {
  return at::arange(c10::multiply_integers(shape), at::kLong).to(at::kDouble).view(shape);
}

at::Tensor AddAtPlaces(const at::Tensor& start, const at::Tensor& places, const at::Tensor& terms) {
  at::Tensor sums = start.clone(at::MemoryFormat::Contiguous);
  AddRows(terms.expand(places.sizes()), places.to(at::kLong), sums.view(-1));
  return sums;
}

OrStock ScatterAdd(const at::Tensor& start, int64_t along, const at::Tensor& indices,
                   const at::Tensor& source) {
  if (!start.is_floating_point()) return std::nullopt;
  const at::Tensor index = indices.cpu();
  at::Tensor terms = AsFloats(source);
  for (int64_t dim = 0; dim < index.dim(); ++dim) terms = terms.narrow(dim, 0, index.size(dim));
  return AddAtPlaces(AsFloats(start), Places(start.sizes()).gather(along, index), terms);
}

OrStock IndexPut(const at::Tensor& start, const std::vector<at::Tensor>& given,
                 const at::Tensor& terms, bool accumulate) {
  if (!accumulate || !start.is_floating_point()) return std::nullopt;
  c10::List<std::optional<at::Tensor>> indices;
  for (const at::Tensor& index : given) indices.push_back(index.defined() ? index.cpu() : index);
  return AddAtPlaces(AsFloats(start), Places(start.sizes()).index(indices), AsFloats(terms));
}

template <at::Tensor (*kPad)(const at::Tensor&, at::IntArrayRef)>
at::Tensor PadBackward(const Floats& grad, const at::Tensor& x, const Ints& padding) {
  return AddAtPlaces(grad.new_zeros(x.sizes()), kPad(Places(x.sizes()), padding), grad);
}

// The pixel of a plane that each pixel of the upsampled one shows. LibTorch finds it in the type of
// the values, and float32 counts a row or a column exactly, but not a whole image.
at::Tensor SourcePixels(const Ints& shape, const Ints& output_size, std::optional<double> row_scale,
                        std::optional<double> column_scale, at::ScalarType type) {
  const auto upsampled = [&](const at::Tensor& numbers) {
    const at::Tensor plane = numbers.to(type).expand({1, 1, shape.at(2), shape.at(3)}).contiguous();
    return at::upsample_nearest2d(plane, output_size, row_scale, column_scale).to(at::kLong);
  };
  if (std::max(shape.at(2), shape.at(3)) > 1 << 24) Refuse("of a side beyond 2^24");
  return upsampled(at::arange(shape[2], at::kLong).unsqueeze(1))
      .mul_(shape[3])
      .add_(upsampled(at::arange(shape[3], at::kLong)));
}

at::Tensor UpsampleBackward(const Floats& grad, const Ints& output_size, const Ints& shape,
                            std::optional<double> row_scale, std::optional<double> column_scale) {
  const at::Tensor pixels = SourcePixels(shape, output_size, row_scale, column_scale, at::kFloat);
  if (Predates(kNearestUpsamplingGradient) &&
      !pixels.equal(SourcePixels(shape, output_size, row_scale, column_scale, at::kDouble))) {
    Refuse(kNearestUpsamplingGradient);
  }
  const at::Tensor planes =
      at::arange(shape[0] * shape[1], at::kLong).view({shape[0], shape[1], 1, 1});
  return AddAtPlaces(grad.new_zeros(shape), planes.mul(shape[2] * shape[3]).add(pixels), grad);
}

// Always stable, so that of equal values the first wins.
std::array<at::Tensor, 2> Sort(const at::Tensor& x, int64_t dim, bool descending) {
  const auto [values, indices] = x.sort(/*stable=*/true, dim, descending);
  return {values, indices};
}

std::array<at::Tensor, 2> StableSort(const at::Tensor& x, Unused /*stable*/, int64_t dim,
                                     bool descending) {
  return Sort(x, dim, descending);
}

std::array<at::Tensor, 2> TopK(const at::Tensor& x, int64_t k, int64_t dim, bool largest) {
  const auto [values, indices] = Sort(x, dim, largest);
  return {values.narrow(dim, 0, k).contiguous(), indices.narrow(dim, 0, k).contiguous()};
}

const bool kIndexKernels = RegisterOpsForAnyDevice({
    {"_index_put_impl", Typed<IndexPut>},
    {"embedding", Typed<Embedding>},
    {"embedding_dense_backward", Typed<EmbeddingBackward>},
    {"index_add", Typed<IndexAdd>},
    {"index_put", Typed<IndexPut>},
    {"index_select", Typed<IndexSelect>},
    {"reflection_pad1d_backward", Typed<PadBackward<at::reflection_pad1d>>},
    {"reflection_pad2d_backward", Typed<PadBackward<at::reflection_pad2d>>},
    {"replication_pad1d_backward", Typed<PadBackward<at::replication_pad1d>>},
    {"replication_pad2d_backward", Typed<PadBackward<at::replication_pad2d>>},
    {"scatter_add", Typed<ScatterAdd>},
    {"sort", Typed<Sort>},
    {"sort.stable", Typed<StableSort>},
    {"topk", Typed<TopK>},
    {"upsample_nearest2d_backward", Typed<UpsampleBackward>},
});

}  // namespace
}  // namespace verbatim::numerics

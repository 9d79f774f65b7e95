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
#include <tuple>
#include <vector>

#include "numerics/corrections.h"
#include "numerics/torch/indices.h"
#include "numerics/torch/layout.h"
#include "numerics/torch/op_call.h"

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

void Embedding(OpCall& call) {
  const at::Tensor& table = call.Tensor(0);
  if (!HasPlainRows(table)) return call.RunStock();
  call.Return({GatherRows(table, call.Tensor(1))});
}

void IndexSelect(OpCall& call) {
  if (!HasPlainRows(call.Tensor(0)) || call.Int(1) != 0 || call.Tensor(2).dim() != 1)
    return call.RunStock();
  call.Return({GatherRows(call.Tensor(0), call.Tensor(2))});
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

void EmbeddingBackward(OpCall& call) {
  if (call.Bool(4)) call.Refuse("with scale_grad_by_freq");
  const at::Tensor sums = EmptyFloats({call.Int(2), call.Floats(0).size(-1)}, call.Floats(0));
  KernelsFor(sums).Zero(Values(sums));
  AddRows(call.Floats(0), call.Tensor(1), sums, call.Int(3));
  call.Return({sums});
}

void IndexAdd(OpCall& call) {
  if (call.Number(4) != 1) call.Refuse("with alpha other than 1");
  const int64_t dim = call.Int(1);
  const at::Tensor sums = call.Floats(0).transpose(0, dim).clone(at::MemoryFormat::Contiguous);
  AddRows(call.Floats(3).transpose(0, dim), call.Tensor(2), sums);
  call.Return({Contiguous(sums.transpose(0, dim))});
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

void ScatterAdd(OpCall& call) {
  if (!call.Tensor(0).is_floating_point()) return call.RunStock();
  const at::Tensor index = call.Tensor(2).cpu();
  at::Tensor terms = call.Floats(3);
  for (int64_t dim = 0; dim < index.dim(); ++dim) terms = terms.narrow(dim, 0, index.size(dim));
  call.Return({AddAtPlaces(call.Floats(0),
                           Places(call.Tensor(0).sizes()).gather(call.Int(1), index), terms)});
}

void IndexPut(OpCall& call) {
  if (!call.Bool(3) || !call.Tensor(0).is_floating_point()) return call.RunStock();
  c10::List<std::optional<at::Tensor>> indices;
  for (const at::Tensor& index : call.Tensors(1))
    indices.push_back(index.defined() ? index.cpu() : index);
  call.Return(
      {AddAtPlaces(call.Floats(0), Places(call.Tensor(0).sizes()).index(indices), call.Floats(2))});
}

template <at::Tensor (*kPad)(const at::Tensor&, at::IntArrayRef)>
void PadBackward(OpCall& call) {
  const at::IntArrayRef shape = call.Tensor(1).sizes();
  call.Return({AddAtPlaces(call.Floats(0).new_zeros(shape), kPad(Places(shape), call.Ints(2)),
                           call.Floats(0))});
}

// The pixel of a plane that each pixel of the upsampled one shows. LibTorch finds it in the type of
// the values, and float32 counts a row or a column exactly, but not a whole image.
at::Tensor SourcePixels(const OpCall& call, at::ScalarType type) {
  const auto scale = [&](int i) {
    return call.Has(i) ? std::optional(call.Number(i)) : std::nullopt;
  };
  const std::vector<int64_t> shape = call.Ints(2);
  const auto upsampled = [&](const at::Tensor& numbers) {
    const at::Tensor plane = numbers.to(type).expand({1, 1, shape.at(2), shape.at(3)}).contiguous();
    return at::upsample_nearest2d(plane, call.Ints(1), scale(3), scale(4)).to(at::kLong);
  };
  if (std::max(shape.at(2), shape.at(3)) > 1 << 24) call.Refuse("of a side beyond 2^24");
  return upsampled(at::arange(shape[2], at::kLong).unsqueeze(1))
      .mul_(shape[3])
      .add_(upsampled(at::arange(shape[3], at::kLong)));
}

void UpsampleBackward(OpCall& call) {
  const at::Tensor pixels = SourcePixels(call, at::kFloat);
  if (Predates(kNearestUpsamplingGradient) && !pixels.equal(SourcePixels(call, at::kDouble))) {
    Refuse(kNearestUpsamplingGradient);
  }
  const std::vector<int64_t> shape = call.Ints(2);
  const at::Tensor planes =
      at::arange(shape[0] * shape[1], at::kLong).view({shape[0], shape[1], 1, 1});
  call.Return({AddAtPlaces(call.Floats(0).new_zeros(shape),
                           planes.mul(shape[2] * shape[3]).add(pixels), call.Floats(0))});
}

// Always stable, so that of equal values the first wins.
template <int kDim>
void Sort(OpCall& call) {
  const auto [values, indices] =
      call.Tensor(0).sort(/*stable=*/true, call.Int(kDim), call.Bool(kDim + 1));
  call.Return({values, indices});
}

void TopK(OpCall& call) {
  const int64_t dim = call.Int(2);
  const auto [values, indices] = call.Tensor(0).sort(/*stable=*/true, dim, call.Bool(3));
  call.Return({values.narrow(dim, 0, call.Int(1)).contiguous(),
               indices.narrow(dim, 0, call.Int(1)).contiguous()});
}

const bool kKernels = RegisterOpsForAnyDevice({
    {"_index_put_impl", IndexPut},
    {"embedding", Embedding},
    {"embedding_dense_backward", EmbeddingBackward},
    {"index_add", IndexAdd},
    {"index_put", IndexPut},
    {"index_select", IndexSelect},
    {"reflection_pad1d_backward", PadBackward<at::reflection_pad1d>},
    {"reflection_pad2d_backward", PadBackward<at::reflection_pad2d>},
    {"replication_pad1d_backward", PadBackward<at::replication_pad1d>},
    {"replication_pad2d_backward", PadBackward<at::replication_pad2d>},
    {"scatter_add", ScatterAdd},
    {"sort", Sort<1>},
    {"sort.stable", Sort<2>},
    {"topk", TopK},
    {"upsample_nearest2d_backward", UpsampleBackward},
});

}  // namespace
}  // namespace verbatim::numerics

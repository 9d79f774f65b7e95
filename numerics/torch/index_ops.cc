// Lookups, sorting, and sums at places that indices name. Terms that meet in one place are added in
// the order of the indices.
#include <ATen/core/List.h>
#include <ATen/ops/_sparse_coo_tensor_unsafe.h>
#include <ATen/ops/_unique.h>
#include <ATen/ops/_unique2.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/reflection_pad1d.h>
#include <ATen/ops/reflection_pad2d.h>
#include <ATen/ops/reflection_pad3d.h>
#include <ATen/ops/replication_pad1d.h>
#include <ATen/ops/replication_pad2d.h>
#include <ATen/ops/replication_pad3d.h>
#include <ATen/ops/upsample_nearest2d.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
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
  if (!IsPlain(sums)) {  // LibTorch adds the rows one by one.
    const at::Tensor rows = index_tensor.flatten().to(sums.device());
    sums.view({-1, width})
        .index_add_(0, rows,
                    terms.reshape({-1, width}).masked_fill(rows.eq(skipped).unsqueeze(1), 0));
    return;
  }
  KernelsFor(sums).AddToRows({indices.values(), sums.size(0), width}, skipped,
                             Data(Contiguous(AsFloats(terms))), Data(sums));
}

at::Tensor EmbeddingBackward(const Reals& grad, const at::Tensor& indices, int64_t rows,
                             int64_t padding_index, bool scale_grad_by_freq) {
  at::Tensor sums = grad.new_empty({rows, grad.size(-1)});
  IsPlain(sums) ? KernelsFor(sums).Zero(Values(sums)) : void(sums.zero_());
  AddRows(grad, indices, sums, padding_index);
  if (!scale_grad_by_freq) return sums;
  return sums.div_(
      indices.flatten().bincount({}, rows).clamp_min(1).unsqueeze(1).to(sums.device()));
}

// `start` itself if the sums may go there, and else a contiguous copy.
at::Tensor SumsFrom(const at::Tensor& start, bool in_place, const at::Tensor& terms) {
  return in_place && start.is_contiguous() && !start.is_alias_of(terms)
             ? start
             : start.clone(at::MemoryFormat::Contiguous);
}

OrStock IndexAdd(const Updated& start, int64_t dim, const at::Tensor& indices,
                 const at::Tensor& terms, double alpha) {
  if (c10::isIntegralType(start.scalar_type(), /*includeBool=*/true)) return std::nullopt;
  TORCH_CHECK(indices.dim() <= 1 && (start.dim() == 0 || terms.dim() == 0 ||
                                     start.transpose(0, dim).sizes().slice(1).equals(
                                         terms.transpose(0, dim).sizes().slice(1))),
              "terms of shape ", terms.sizes(), " do not fit ", start.sizes());
  const at::Tensor sums = SumsFrom(AsReals(start).transpose(0, dim), start.in_place, terms);
  AddRows((alpha == 1 ? terms : terms.mul(alpha)).transpose(0, dim), indices,
          sums.dim() == 0 ? sums.view(1) : sums);
  return sums.is_alias_of(start) ? at::Tensor(start) : Contiguous(sums.transpose(0, dim));
}

// Each element's own number, on the host. An op that only moves values moves these to say where
// each came from.
at::Tensor Places(at::IntArrayRef shape) {
  return at::arange(c10::multiply_integers(shape), at::kLong).to(at::kDouble).view(shape);
}

// What `take` makes of those numbers, without the memory for all of them.
at::Tensor PlacesTaken(at::IntArrayRef shape,
                       absl::FunctionRef<at::Tensor(const at::Tensor&)> take) {
  if (shape.empty()) return take(Places(shape));
  at::Tensor places;
  std::vector<int64_t> along(shape.size(), 1);
  for (size_t dim = 0; dim < shape.size(); along[dim++] = 1) {
    along[dim] = shape[dim];
    const at::Tensor taken = take(at::arange(shape[dim], at::kLong).view(along).expand(shape));
    places = dim == 0 ? taken : taken.add_(places, shape[dim]);
  }
  return places;
}

at::Tensor AddAtPlaces(const at::Tensor& sums, const at::Tensor& places, const at::Tensor& terms) {
  AddRows(terms.expand(places.sizes()), places.to(at::kLong), AsReals(sums).view(-1));
  return sums;
}

OrStock ScatterAdd(const Updated& start, int64_t along, const at::Tensor& indices,
                   const at::Tensor& source) {
  if (!start.is_floating_point() && !start.is_complex()) return std::nullopt;
  const at::Tensor index = indices.cpu();
  at::Tensor terms = source.dim() < index.dim() ? source.view(1) : source;
  if (index.numel() == 0) return start.Writable();
  for (int64_t dim = 0; dim < index.dim(); ++dim) terms = terms.narrow(dim, 0, index.size(dim));
  const at::Tensor places =
      PlacesTaken(start.sizes(), [&](const at::Tensor& x) { return x.gather(along, index); });
  return AddAtPlaces(SumsFrom(start, start.in_place, terms), places, terms);
}

// LibTorch meets the values in the order of their memory, which decides what stays in a place that
// is named twice. The first numerics revision leaves it so.
OrStock IndexPut(const Updated& start, const std::vector<at::Tensor>& given,
                 const at::Tensor& terms, bool accumulate) {
  const bool adds = accumulate && (start.is_floating_point() || start.is_complex());
  const auto in_order = [](const at::Tensor& x) { return !x.defined() || x.is_contiguous(); };
  if (!adds && (accumulate || CurrentRevision() < 2 ||
                (in_order(terms) && std::ranges::all_of(given, in_order))))
    return std::nullopt;
  c10::List<std::optional<at::Tensor>> indices;
  for (const at::Tensor& index : given)
    indices.push_back(index.defined() ? index.cpu().contiguous() : index);
  if (!adds) return start.Writable().index_put_(indices, terms.contiguous());
  const at::Tensor places =
      PlacesTaken(start.sizes(), [&](const at::Tensor& x) { return x.index(indices); });
  return AddAtPlaces(SumsFrom(start, start.in_place, terms), places, terms);
}

at::Tensor Put(const Updated& start, const at::Tensor& places, const at::Tensor& terms,
               bool accumulate) {
  if (accumulate && !c10::isIntegralType(start.scalar_type(), /*includeBool=*/true)) AsReals(start);
  return start.Writable().put_(places.contiguous(), terms.contiguous(), accumulate);
}

// LibTorch's own sort would leave the order of each sum open.
OrStock Coalesce(const at::Tensor& x) {
  if (c10::isIntegralType(x.scalar_type(), /*includeBool=*/true)) return std::nullopt;
  const at::Tensor indices = x._indices();
  const at::Tensor places = indices.new_zeros({indices.size(1)});
  for (int64_t dim = 0; dim < indices.size(0); ++dim) places.mul_(x.size(dim)).add_(indices[dim]);
  const auto [distinct, rows] = at::_unique(places, /*sorted=*/true, /*return_inverse=*/true);
  std::vector<int64_t> shape = x._values().sizes().vec();
  shape[0] = distinct.numel();
  const at::Tensor sums = AsReals(x._values()).new_zeros(shape);
  AddRows(x._values(), rows, sums);
  const at::Tensor kept =
      indices.new_empty({indices.size(0), shape[0]}).index_copy_(1, rows, indices);
  return at::_sparse_coo_tensor_unsafe(kept, sums, x.sizes(), x.options(), /*is_coalesced=*/true);
}

template <at::Tensor (*kPad)(const at::Tensor&, at::IntArrayRef)>
at::Tensor PadBackward(const Reals& grad, const at::Tensor& x, const Ints& padding) {
  return AddAtPlaces(grad.new_zeros(x.sizes()), kPad(Places(x.sizes()), padding), grad);
}

at::Tensor UnfoldBackward(const Reals& grad, const Ints& shape, int64_t dim, int64_t size,
                          int64_t step) {
  return AddAtPlaces(grad.new_zeros(shape), Places(shape).unfold(dim, size, step), grad);
}

// Stock kernels meet the terms for one place in their order, unless the indices repeat by a stride
// of 0. Processors disagree on whether 0 or -0 is the larger, and adding 0 makes it 0 on all.
at::Tensor ScatterReduce(const at::Tensor& start, int64_t dim, const at::Tensor& indices,
                         const at::Tensor& terms, std::string_view reduce, bool include_start) {
  if (!c10::isIntegralType(start.scalar_type(), /*includeBool=*/true)) AsReals(start);
  return start.scatter_reduce(dim, indices.contiguous(), terms, reduce, include_start)
      .add_(start.new_zeros({}));
}

at::Tensor IndexReduce(const Reals& start, int64_t dim, const at::Tensor& indices,
                       const at::Tensor& terms, std::string_view reduce, bool include_start) {
  return start.index_reduce(dim, indices, terms, reduce, include_start).add_(0);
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

// For channels-last memory LibTorch takes short cuts where a side stays or doubles, whatever the
// scale says, and finds pixels in float32. The gradient knows of neither.
OrStock Upsample(const at::Tensor& x, const Ints& output_size, std::optional<double> row_scale,
                 std::optional<double> column_scale) {
  const auto is_plain = [&](int64_t dim, std::optional<double> scale) {
    const int64_t factor = output_size.at(dim) / std::max<int64_t>(x.size(dim + 2), 1);
    return !scale || factor > 2 || factor * x.size(dim + 2) != output_size[dim] ||
           *scale == static_cast<double>(factor);
  };
  const bool wide = x.scalar_type() == at::kDouble;
  if (x.dim() != 4 || x.numel() == 0 ||
      (!wide && is_plain(0, row_scale) && is_plain(1, column_scale)))
    return std::nullopt;
  const at::Tensor pixels = SourcePixels(x.sizes().vec(), output_size, row_scale, column_scale,
                                         wide ? at::kDouble : at::kFloat);
  at::Tensor y = x.flatten(2)
                     .index_select(2, pixels.flatten())
                     .unflatten(2, output_size)
                     .contiguous(x.suggest_memory_format());
  if (Predates(kNearestUpsamplingGradient) &&
      !y.equal(at::upsample_nearest2d(x, output_size, row_scale, column_scale)))
    Refuse(kNearestUpsamplingGradient);
  return y;
}

at::Tensor UpsampleBackward(const Reals& grad, const Ints& output_size, const Ints& shape,
                            std::optional<double> row_scale, std::optional<double> column_scale) {
  const at::Tensor pixels =
      SourcePixels(shape, output_size, row_scale, column_scale, grad.scalar_type());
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
  if (x.dim() == 0 && k == 1) return {values, indices};
  return {values.narrow(dim, 0, k).contiguous(), indices.narrow(dim, 0, k).contiguous()};
}

// LibTorch sorts them in no fixed order, so that 0 or -0 could stand for both.
at::Tensor WithoutNegativeZeros(const at::Tensor& x) {
  return x.is_floating_point() ? x.add(0) : x;
}

const bool kIndexKernels = RegisterOpsForAnyDevice({
    {"_coalesce", Typed<Coalesce>},
    {"_index_put_impl", Typed<IndexPut>},
    Op("_unique",
       [](const at::Tensor& x, bool sorted, bool inverse) {
         return at::_unique(WithoutNegativeZeros(x), sorted, inverse);
       }),
    Op("_unique2",
       [](const at::Tensor& x, bool sorted, bool inverse, bool counts) {
         return at::_unique2(WithoutNegativeZeros(x), sorted, inverse, counts);
       }),
    {"embedding", Typed<Embedding>},
    {"embedding_dense_backward", Typed<EmbeddingBackward>},
    {"index_add", Typed<IndexAdd>},
    {"index_put", Typed<IndexPut>},
    {"index_reduce", Typed<IndexReduce>},
    {"index_select", Typed<IndexSelect>},
    {"put", Typed<Put>},
    {"reflection_pad1d_backward", Typed<PadBackward<at::reflection_pad1d>>},
    {"reflection_pad2d_backward", Typed<PadBackward<at::reflection_pad2d>>},
    {"reflection_pad3d_backward", Typed<PadBackward<at::reflection_pad3d>>},
    {"replication_pad1d_backward", Typed<PadBackward<at::replication_pad1d>>},
    {"replication_pad2d_backward", Typed<PadBackward<at::replication_pad2d>>},
    {"replication_pad3d_backward", Typed<PadBackward<at::replication_pad3d>>},
    {"scatter_add", Typed<ScatterAdd>},
    {"scatter_reduce.two", Typed<ScatterReduce>},
    {"sort", Typed<Sort>},
    {"sort.stable", Typed<StableSort>},
    {"topk", Typed<TopK>},
    {"unfold_backward", Typed<UnfoldBackward>},
    {"upsample_nearest2d", Typed<Upsample>},
    {"upsample_nearest2d_backward", Typed<UpsampleBackward>},
});

}  // namespace
}  // namespace verbatim::numerics

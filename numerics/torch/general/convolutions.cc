// Convolutions of any shape and type. One over n dimensions is a sum, tap by tap along the first,
// of those over n - 1. That ends at the float32 kernel for two, or at a matrix product for none.
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

// It maps wide tensors to narrow ones. A transposed convolution is another's input gradient.
class Convolution {
 public:
  Convolution(int64_t dims, Ints stride, Ints padding, Ints dilation, int64_t groups)
      : stride_(std::move(stride)),
        padding_(std::move(padding)),
        dilation_(std::move(dilation)),
        groups_(groups) {
    for (Ints* option : {&stride_, &padding_, &dilation_})
      option->resize(dims, option->empty() ? 1 : option->back());
  }

  Ints NarrowShape(In wide, In weight) const {
    Ints shape = {wide.size(0), weight.size(0)};
    for (int64_t d = 0; d < std::ssize(stride_); ++d) {
      const int64_t room = wide.size(d + 2) + (2 * padding_[d]) - Span(weight, d);
      TORCH_CHECK(room >= 0 && stride_[d] > 0 && padding_[d] >= 0 && dilation_[d] > 0,
                  "a kernel of ", weight.sizes(), " does not fit an input of ", wide.sizes());
      shape.push_back((room / stride_[d]) + 1);
    }
    return shape;
  }

  Ints WideShape(In narrow, In weight, const Ints& extra) const {
    Ints shape = {narrow.size(0), weight.size(1) * groups_};
    for (int64_t d = 0; d < std::ssize(stride_); ++d)
      shape.push_back(((narrow.size(d + 2) - 1) * stride_[d]) + Span(weight, d) -
                      (2 * padding_[d]) + extra.at(extra.size() == 1 ? 0 : d));
    return shape;
  }

  // The first two add to their first argument, and the third fills it.

  void Narrow(In narrow, In wide, In weight) const {
    if (stride_.empty())
      return void(narrow.add_(FromGroups(ByGroup(wide).bmm(Matrices(weight).mT()))));
    if (HasKernel(narrow, wide, weight))
      return void(narrow.add_(
          at::convolution(wide, weight, {}, stride_, padding_, dilation_, false, {0, 0}, groups_)));
    const Tensor sums = Folded(narrow).clone();
    const Tensor padded = Padded(wide);
    for (int64_t tap = 0; tap < weight.size(2); ++tap)
      Rest().Narrow(sums, Folded(Seen(padded, narrow, tap)), weight.select(2, tap));
    narrow.copy_(Unfolded(sums, narrow));
  }

  void Widen(In wide, In narrow, In weight) const {
    if (stride_.empty()) return void(wide.add_(FromGroups(ByGroup(narrow).bmm(Matrices(weight)))));
    if (HasKernel(narrow, wide, weight))
      return void(wide.add_(std::get<0>(Backward(narrow, wide, weight, true))));
    const Tensor padded = Padded(wide);
    const Tensor terms = Folded(narrow);
    for (int64_t tap = 0; tap < weight.size(2); ++tap) {
      const Tensor seen = Seen(padded, narrow, tap);
      const Tensor sums = Folded(seen).clone();
      Rest().Widen(sums, terms, weight.select(2, tap));
      seen.copy_(Unfolded(sums, seen));
    }
    wide.copy_(padded.narrow(2, padding_[0], wide.size(2)));
  }

  void WeightGradient(In weight, In narrow, In wide) const {
    if (stride_.empty())
      return void(weight.copy_(ByGroup(narrow).mT().bmm(ByGroup(wide)).flatten(0, 1)));
    if (HasKernel(narrow, wide, weight))
      return void(weight.copy_(std::get<1>(Backward(narrow, wide, weight, false))));
    const Tensor padded = Padded(wide);
    const Tensor terms = Folded(narrow);
    for (int64_t tap = 0; tap < weight.size(2); ++tap)
      Rest().WeightGradient(weight.select(2, tap), terms, Folded(Seen(padded, narrow, tap)));
  }

 private:
  int64_t Span(In weight, int64_t d) const { return (dilation_[d] * (weight.size(d + 2) - 1)) + 1; }

  // Only within a deeper one, since else that kernel has just refused.
  bool HasKernel(In narrow, In wide, In weight) const {
    return inner_ && stride_.size() == 2 && wide.scalar_type() == at::kFloat && wide.numel() > 0 &&
           weight.numel() > 0 && narrow.sizes() == NarrowShape(wide, weight);
  }

  std::tuple<Tensor, Tensor, Tensor> Backward(In narrow, In wide, In weight, bool of_input) const {
    return at::convolution_backward(narrow, wide, weight, {}, stride_, padding_, dilation_, false,
                                    {0, 0}, groups_, {of_input, !of_input, false});
  }

  Convolution Rest() const {
    Convolution rest = *this;
    for (Ints* option : {&rest.stride_, &rest.padding_, &rest.dilation_})
      option->erase(option->begin());
    rest.inner_ = true;
    return rest;
  }

  Tensor Padded(In wide) const {
    Ints amounts(2 * stride_.size());
    amounts.back() = amounts.end()[-2] = padding_[0];
    return at::constant_pad_nd(wide, amounts);
  }

  // The slices that one tap meets.
  Tensor Seen(In padded, In narrow, int64_t tap) const {
    return padded.slice(2, tap * dilation_[0], {}, stride_[0]).narrow(2, 0, narrow.size(2));
  }

  // The slices join the batch.
  static Tensor Folded(In x) { return x.movedim(2, 1).flatten(0, 1); }
  static Tensor Unfolded(In x, In like) {
    return x.unflatten(0, {like.size(0), like.size(2)}).movedim(1, 2);
  }

  Tensor ByGroup(In x) const {
    return x.unflatten(1, {groups_, x.size(1) / groups_}).transpose(0, 1);
  }
  static Tensor FromGroups(In x) { return x.transpose(0, 1).flatten(1); }
  Tensor Matrices(In weight) const {
    return weight.unflatten(0, {groups_, weight.size(0) / groups_});
  }

  Ints stride_;
  Ints padding_;
  Ints dilation_;
  int64_t groups_;
  bool inner_ = false;
};

Tensor Convolve(In x, In weight, In bias, const Ints& stride, const Ints& padding,
                const Ints& dilation, bool transposed, const Ints& output_padding, int64_t groups) {
  TORCH_CHECK(x.dim() > 2 && weight.dim() == x.dim() && groups > 0 &&
                  weight.size(0) % groups == 0 &&
                  x.size(1) == (transposed ? weight.size(0) : weight.size(1) * groups),
              "weights of shape ", weight.sizes(), " in ", groups,
              " groups do not fit an input of ", x.sizes());
  const Convolution layer(x.dim() - 2, stride, padding, dilation, groups);
  const Tensor y = x.new_zeros(transposed ? layer.WideShape(x, weight, output_padding)
                                          : layer.NarrowShape(x, weight));
  transposed ? layer.Widen(y, x, weight) : layer.Narrow(y, x, weight);
  if (bias.defined()) y.movedim(1, -1).add_(bias);
  return y;
}

Results<3> ConvolveBackward(In grad, In x, In weight, Unused /*bias_sizes*/, const Ints& stride,
                            const Ints& padding, const Ints& dilation, bool transposed,
                            Unused /*output_padding*/, int64_t groups,
                            const std::vector<bool>& wanted) {
  const Convolution layer(x.dim() - 2, stride, padding, dilation, groups);
  Results<3> grads;
  if (wanted[0]) {
    grads[0] = x.new_zeros(x.sizes());
    transposed ? layer.Narrow(grads[0], grad, weight) : layer.Widen(grads[0], grad, weight);
  }
  if (wanted[1]) {
    grads[1] = weight.new_zeros(weight.sizes());
    layer.WeightGradient(grads[1], transposed ? x : grad, transposed ? grad : x);
  }
  if (wanted[2]) grads[2] = grad.transpose(0, 1).flatten(1).sum(1);
  return grads;
}

Tensor SameConvolution(In x, In weight, In bias, const Ints& stride, const Ints& padding,
                       const Ints& dilation, bool transposed, const Ints& output_padding,
                       int64_t groups) {
  return at::convolution(x, weight, bias, stride, padding, dilation, transposed, output_padding,
                         groups);
}

const bool kConvolutions = RegisterGeneralOps({
    {"_convolution", Typed<SameConvolution>},
    {"convolution", Typed<Convolve>},
    {"convolution_backward", Typed<ConvolveBackward>},
});

}  // namespace

}  // namespace verbatim::numerics::general

// What optimisers do to whole tensors, each in one pass, with the bits of general/arithmetic.cc.
#include <cmath>

#include "numerics/torch/layout.h"
#include "numerics/torch/typed_op.h"

namespace verbatim::numerics {
namespace {

// Whatever one pass cannot take is left to the general op.
at::Tensor Update(Formula formula, const Updated& target, const at::Tensor& a, const at::Tensor& b,
                  const at::Tensor& c, double p) {
  for (const at::Tensor* x : {&a, &b, &c}) {
    if (!IsPlain(*x) || !IsPlain(target) || x->sizes() != a.sizes() || !SameLayout(*x, a) ||
        (target.in_place && !x->is_same(target) && x->is_alias_of(target)))
      Refuse("on such tensors");
  }
  at::Tensor out = target.in_place ? at::Tensor(target) : EmptyLike(a);
  KernelsFor(a).Map({formula, a.numel(), Data(out), Data(a), Data(b), Data(c), p});
  return out;
}

template <Formula kFormula>
at::Tensor AddOfTwo(const Updated& a, const at::Tensor& b, const at::Tensor& c, double value) {
  return Update(kFormula, a, a, b, c, value);
}

at::Tensor Interpolate(const Updated& from, const at::Tensor& to, double weight) {
  const bool is_near = std::abs(weight) < 0.5;
  return Update(Formula::kPlusStep, from, from, to, is_near ? at::Tensor(from) : to,
                is_near ? weight : -(1 - weight));
}

const bool kUpdateOps = RegisterOpsForAnyDevice({
    {"addcdiv", Typed<AddOfTwo<Formula::kPlusQuotient>>},
    {"addcdiv_", Typed<AddOfTwo<Formula::kPlusQuotient>>},
    {"addcmul", Typed<AddOfTwo<Formula::kPlusProduct>>},
    {"addcmul_", Typed<AddOfTwo<Formula::kPlusProduct>>},
    {"lerp.Scalar", Typed<Interpolate>},
    {"lerp_.Scalar", Typed<Interpolate>},
});

}  // namespace
}  // namespace verbatim::numerics

// Kernels whose outputs are independent: formulas, optimisers, random numbers and the likelihood.
#include "numerics/cuda/kernels/prelude.h"
#include "numerics/philox.h"

namespace verbatim::numerics::cuda {

VERBATIM_KERNEL(MapFloats) { grid::MapInFloat(a); }
VERBATIM_KERNEL(MapDoubles) { grid::MapInDouble(a); }

VERBATIM_KERNEL(UpdateByAdam) {
  grid::Adam(a.n, a.factors, a.grad, a.weight, a.slots[0], a.slots[1]);
}
VERBATIM_KERNEL(UpdateByAdadelta) {
  grid::Adadelta(a.n, a.factors, a.grad, a.weight, a.slots[0], a.slots[1]);
}
VERBATIM_KERNEL(UpdateBySgd) { grid::Sgd(a.n, a.factors, a.grad, a.weight, a.slots[0]); }

VERBATIM_KERNEL(Draw) {
  using philox::High;
  using philox::Low;
  grid::ForEachValue(DivideUp(a.n, 4), [&](int64_t block) {
    const std::array<uint32_t, 4> words =
        philox::Block({Low(block), High(block), Low(a.item), High(a.item)}, a.key);
    std::array<float, 4> values = {};
    VERBATIM_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      if (a.distribution == Distribution::kUniform) {
        values[i] = alone::UniformOf(words[i], static_cast<float>(a.p), static_cast<float>(a.q));
      } else if (a.distribution == Distribution::kBernoulli) {
        values[i] = a.p >= 1 ? 1 : alone::BernoulliOf(words[i], alone::ThresholdOf(a.p));
      } else if (i % 2 == 0) {
        alone::NormalsOf(&words[i], a.p, a.q, &values[i]);
      }
      if ((4 * block) + i < a.n) a.out[(4 * block) + i] = values[i];
    }
  });
}

VERBATIM_KERNEL(ScoreTargets) {
  grid::ForEachValue(a.likelihood.rows, [&](int64_t row) {
    if (a.backward) {
      a.likelihood.Backward(row, a.in, a.divisor, a.out);
    } else {
      a.out[row] = a.likelihood.Loss(row, a.in);
    }
  });
}

}  // namespace verbatim::numerics::cuda

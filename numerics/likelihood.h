// The negative log-likelihood of each row's target, for a processor and for a GPU.
#ifndef VERBATIM_NUMERICS_LIKELIHOOD_H_
#define VERBATIM_NUMERICS_LIKELIHOOD_H_

#include <cstdint>

namespace verbatim::numerics {

struct Likelihood {
  constexpr float Weight(int64_t target) const {
    return class_weights == nullptr ? 1 : class_weights[target];
  }

  constexpr float Loss(int64_t row, const float* log_probabilities) const {
    const int64_t target = targets[row];
    return target == ignored ? 0 : -log_probabilities[(row * classes) + target] * Weight(target);
  }

  // Writes the row's one gradient that is not zero.
  constexpr void Backward(int64_t row, const float* grad, float divisor, float* out) const {
    const int64_t target = targets[row];
    if (target != ignored) out[(row * classes) + target] = -grad[row] / divisor * Weight(target);
  }

  int64_t rows;
  int64_t classes;
  const int64_t* targets;      // Each is a class or `ignored`.
  const float* class_weights;  // Null if all are 1.
  int64_t ignored;
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_LIKELIHOOD_H_

// Draws from the distributions that have no fill of their own in random.h. Each value of a tensor
// has its own sequence of draws, so a method that rejects some moves no other value.
#ifndef VERBATIM_NUMERICS_SAMPLER_H_
#define VERBATIM_NUMERICS_SAMPLER_H_

#include <cstdint>

#include "numerics/random.h"

namespace verbatim::numerics {

class Sampler {
 public:
  // Draw n of value `index` comes from block index + n 2^40.
  Sampler(const RandomStream& stream, uint64_t index) : stream_(stream), block_(index) {}

  // In [0, 1).
  double Uniform();
  double Exponential();
  double Normal();
  // The next three give NaN for parameters that are out of range.
  double Gamma(double shape);
  double Binomial(double trials, double probability);
  double Poisson(double mean);

 private:
  RandomStream stream_;
  uint64_t block_;
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_SAMPLER_H_

#include "numerics/sampler.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "numerics/elementary.h"
#include "numerics/functions.h"

namespace verbatim::numerics {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double Sampler::Uniform() {
  return stream_.Unit(std::exchange(block_, block_ + (uint64_t{1} << 40)));
}

double Sampler::Exponential() { return 0 - math::Log(1 - Uniform()); }

double Sampler::Normal() {
  const double radius = std::sqrt(2 * Exponential());
  return radius * CosPi(2 * Uniform());
}

// Marsaglia and Tsang, 2000.
double Sampler::Gamma(double shape) {
  if (!(shape > 0) || std::isinf(shape)) return shape < 0 ? kNan : shape;
  if (shape < 1) {
    const double boost = math::Exp(-Exponential() / shape);
    return boost * Gamma(shape + 1);
  }
  const double d = shape - (1.0 / 3);
  while (true) {
    const double x = Normal();
    const double root = 1 + (x / std::sqrt(9 * d));
    const double v = root * root * root;
    if (v > 0 && -Exponential() <= (x * x / 2) + (d * (1 - v + math::Log(v)))) return d * v;
  }
}

// The middle one of many uniform draws has a beta distribution, and settles half of the trials.
double Sampler::Binomial(double trials, double probability) {
  if (!std::isfinite(trials) || std::isnan(probability)) return kNan;
  double successes = 0;
  for (trials = std::floor(trials); trials > 16;) {
    const double rank = 1 + std::floor(trials / 2);
    const double below = Gamma(rank);
    const double middle = below / (below + Gamma(trials + 1 - rank));
    if (middle < probability) successes += rank;
    trials = middle < probability ? trials - rank : rank - 1;
    probability =
        middle < probability ? (probability - middle) / (1 - middle) : probability / middle;
  }
  for (int i = 0; i < trials; ++i) successes += Uniform() < probability ? 1 : 0;
  return successes;
}

// The time of a late arrival has a gamma distribution (Ahrens and Dieter, 1974).
double Sampler::Poisson(double mean) {
  if (!(mean >= 0) || std::isinf(mean)) return kNan;
  double arrivals = 0;
  while (mean > 16) {
    const double many = std::floor(mean * 0.875);
    const double time = Gamma(many);
    if (time >= mean) return arrivals + Binomial(many - 1, mean / time);
    arrivals += many;
    mean -= time;
  }
  mean -= Exponential();
  while (mean > 0) {
    ++arrivals;
    mean -= Exponential();
  }
  return arrivals;
}

}  // namespace verbatim::numerics

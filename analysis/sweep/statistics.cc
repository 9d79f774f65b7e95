#include "analysis/sweep/statistics.h"

#include <cmath>
#include <iterator>

#include "boost/math/distributions/students_t.hpp"

namespace verbatim::sweep {

// Boost works in long double, so what the C library rounds differently is far below a double's
// digits.
double TwoSidedP(double t, int64_t degrees) {
  return std::isfinite(t * t)
             ? 2 * cdf(boost::math::students_t(static_cast<double>(degrees)), -std::abs(t))
             : 0;
}

double CriticalT(int64_t degrees) {
  return quantile(boost::math::students_t(static_cast<double>(degrees)), 0.975);
}

Estimate EstimateMean(std::span<const double> values) {
  Estimate estimate;
  estimate.count = std::ssize(values);
  if (values.empty()) return estimate;
  const auto n = static_cast<double>(values.size());
  // Summed from the first value, so that equal values have no deviation at all.
  double sum = 0;
  for (const double value : values) sum += value - values.front();
  const double mean = values.front() + (sum / n);
  estimate.mean = mean;
  if (values.size() < 2) return estimate;

  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  estimate.deviation = std::sqrt(squares / (n - 1));
  const double error = *estimate.deviation / std::sqrt(n);
  const double margin = CriticalT(estimate.count - 1) * error;
  estimate.low = mean - margin;
  estimate.high = mean + margin;
  if (error > 0) {
    estimate.t = mean / error;
    estimate.p = TwoSidedP(*estimate.t, estimate.count - 1);
  }
  return estimate;
}

}  // namespace verbatim::sweep

#include "pipeline/sweep/statistics.h"

#include <cmath>
#include <iterator>
#include <map>
#include <numbers>

#include "numerics/elementary.h"

namespace verbatim::sweep {
namespace {

// B(degrees / 2, 1 / 2), by B(a + 1, b) = B(a, b) a / (a + b).
double Beta(int64_t degrees) {
  double beta = degrees % 2 == 1 ? std::numbers::pi : 2;
  for (int64_t n = 2 - (degrees % 2); n < degrees; n += 2) {
    beta *= static_cast<double>(n) / static_cast<double>(n + 1);
  }
  return beta;
}

// The incomplete beta integral up to x, where y = 1 - x, by its continued fraction. That converges
// quickly for x below (a + 1) / (a + b + 2).
double IncompleteBeta(double x, double y, double a, double b) {
  if (x == 0) return 0;
  double tail = 1;
  for (int m = 200; m >= 0; --m) {
    tail = 1 - ((a + m) * (a + b + m) * x / ((a + (2 * m)) * (a + (2 * m) + 1)) / tail);
    if (m > 0) tail = 1 + (m * (b - m) * x / ((a + (2 * m) - 1) * (a + (2 * m))) / tail);
  }
  return numerics::Exp((a * numerics::Log(x)) + (b * numerics::Log(y))) / (a * tail);
}

}  // namespace

double TwoSidedP(double t, int64_t degrees) {
  if (!std::isfinite(t * t)) return 0;
  const auto n = static_cast<double>(degrees);
  const double x = n / (n + (t * t));
  const double y = t * t / (n + (t * t));
  if (x < (n + 2) / (n + 5)) return IncompleteBeta(x, y, n / 2, 0.5) / Beta(degrees);
  return 1 - (IncompleteBeta(y, x, 0.5, n / 2) / Beta(degrees));
}

double CriticalT(int64_t degrees) {
  // A band asks again at each step of its curve.
  thread_local std::map<int64_t, double> known;
  if (const auto found = known.find(degrees); found != known.end()) return found->second;
  double low = 1;
  double high = 13;
  for (int i = 0; i < 60; ++i) {
    const double middle = (low + high) / 2;
    (TwoSidedP(middle, degrees) > 0.05 ? low : high) = middle;
  }
  return known[degrees] = high;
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

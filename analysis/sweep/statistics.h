// Student's t over seeds.
#ifndef VERBATIM_ANALYSIS_SWEEP_STATISTICS_H_
#define VERBATIM_ANALYSIS_SWEEP_STATISTICS_H_

#include <cstdint>
#include <optional>
#include <span>

namespace verbatim::sweep {

// The chance that |T| exceeds |t|. `degrees` is at least 1.
double TwoSidedP(double t, int64_t degrees);

// The t whose TwoSidedP is 0.05.
double CriticalT(int64_t degrees);

// A mean needs one value, and all the rest two.
struct Estimate {
  int64_t count = 0;
  std::optional<double> mean;
  std::optional<double> deviation;  // Of the sample: divided by count - 1.
  std::optional<double> low;        // The 95% confidence interval of the mean.
  std::optional<double> high;
  std::optional<double> t;  // Against a mean of 0; absent if all values are equal.
  std::optional<double> p;
};

Estimate EstimateMean(std::span<const double> values);

}  // namespace verbatim::sweep

#endif  // VERBATIM_ANALYSIS_SWEEP_STATISTICS_H_

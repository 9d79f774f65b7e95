// Setting recorded runs against a baseline: a pin, a golden or an instructor's bundle. Either curve
// may hold only some steps.
#ifndef VERBATIM_ANALYSIS_PAGE_BASELINE_H_
#define VERBATIM_ANALYSIS_PAGE_BASELINE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/page/figure.h"
#include "pipeline/run/run_info.pb.h"

namespace verbatim::page {

enum class Agreement : uint8_t { kIdentical, kWithinTolerance, kDiffers, kOtherSpec, kUnreadable };

struct Check {
  std::string name;
  std::string baseline;
  Agreement agreement = Agreement::kUnreadable;
  std::string detail;
  double tolerance = 0;
  // The training loss's difference from the baseline's, on the scale of the tolerance. Each vertex
  // is the largest of some steps.
  std::vector<Vertex> deviations;
};

// Leaves the two names empty.
Check CheckAgainst(const RunInfo& baseline, double tolerance, const RunInfo& run);

// Such as "identical".
std::string AgreementText(Agreement agreement);

// The deviations within the band of the smallest tolerance. It has no lines if there are none.
Figure ToleranceChart(const std::vector<Check>& checks);

}  // namespace verbatim::page

#endif  // VERBATIM_ANALYSIS_PAGE_BASELINE_H_

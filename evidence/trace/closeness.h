// What two runs of a NATIVE id must share. Rounding errors grow until single steps are unrelated,
// so these are compared:
//
//   - at each step on record, the mean training loss over the later half of the steps so far;
//   - at the end, the validation's metrics.
//
// A loss deviates by its change over its recorded size, or over a tenth of the first step's loss if
// that is more. Any other metric deviates by its change over max(1, |recorded|).
#ifndef VERBATIM_EVIDENCE_TRACE_CLOSENESS_H_
#define VERBATIM_EVIDENCE_TRACE_CLOSENESS_H_

#include <cstdint>
#include <string>

#include "pipeline/train/curve.pb.h"

namespace verbatim {

struct Closeness {
  bool within_tolerance() const { return first_outside == 0; }

  int64_t first_outside = 0;  // A step; 0 if there is none.
  double deviation = 0;       // The largest.
  std::string summary;        // A sentence.
};

// Over the steps that both curves have; either may be thin. If both runs have `ended`, the metrics
// of the last such step count too. Curves that share no step are outside any tolerance.
Closeness MeasureCloseness(const Curve& expected, const Curve& actual, double tolerance,
                           bool ended);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_TRACE_CLOSENESS_H_

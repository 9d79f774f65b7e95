// Curves that leave steps out, as the traces of long runs do. Their records ascend by number.
#ifndef VERBATIM_EVIDENCE_TRACE_THIN_H_
#define VERBATIM_EVIDENCE_TRACE_THIN_H_

#include <cstdint>
#include <optional>

#include "pipeline/train/curve.pb.h"

namespace verbatim {

// The number of the last step; 0 for an empty curve.
inline int64_t LastStep(const Curve& curve) {
  return curve.step().empty() ? 0 : curve.step().rbegin()->number();
}

inline bool IsThin(const Curve& curve) { return LastStep(curve) != curve.step_size(); }

// How many records are of the steps up to `step`.
int RecordsUpTo(const Curve& curve, int64_t step);

// Null if the curve has no record of `step`.
const StepRecord* RecordOf(const Curve& curve, int64_t step);

// The mean loss of the steps after `after`, up to `last`. Absent unless the curve has them all, or
// one record for just them.
std::optional<double> MeanLoss(const Curve& curve, int64_t after, int64_t last);

// Of a curve with every step, keeps the first 100, the powers of two, the last, and at most 64
// each of the validations and of the epochs' ends. `steps_per_epoch` is 0 if it is not known.
Curve Thinned(const Curve& curve, int64_t steps_per_epoch);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_TRACE_THIN_H_

// Setting a curve against a recorded one, bit for bit and within a tolerance.
#ifndef VERBATIM_EVIDENCE_TRACE_COMPARE_H_
#define VERBATIM_EVIDENCE_TRACE_COMPARE_H_

#include <cstdint>
#include <string>

#include "pipeline/train/curve.pb.h"

namespace verbatim {

struct Comparison {
  bool identical() const { return first_difference == 0; }
  bool within_tolerance() const { return first_outside_tolerance == 0; }

  int64_t first_difference = 0;         // A step; 0 if every bit agrees.
  int64_t first_outside_tolerance = 0;  // A step; 0 if there is none.
  // A sentence or two: the first step that differs, in what and by how much, and the tolerance.
  std::string summary;
};

// Compares every record of `expected`; `actual` may go on beyond it. An empty `expected`, a step or
// a metric that is missing, and a value that is not finite all differ and are outside any
// tolerance. Where `expected` has a state, `actual` needs the same; states play no part in the
// tolerance.
Comparison CompareCurves(const Curve& expected, const Curve& actual, double tolerance);

// Whether `actual` agrees in every bit with the record of `expected` at `index`.
bool AgreesAt(const Curve& expected, int index, const Curve& actual);

// For two recorded curves: `expected` without the states and steps that `actual` leaves out.
Curve WithCommonStates(const Curve& expected, const Curve& actual);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_TRACE_COMPARE_H_

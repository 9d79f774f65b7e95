// What differs between two specs, or two sets of tensors, as tables.
#ifndef VERBATIM_PIPELINE_REPORT_DIFFERENCE_H_
#define VERBATIM_PIPELINE_REPORT_DIFFERENCE_H_

#include <string>

#include "base/array.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// A row for each field that differs, defaults included. Empty if there is none.
std::string SpecDifferences(const Experiment& a, const Experiment& b);

// A row for each tensor that differs in any bit. Empty if there is none.
std::string TensorDifferences(const Arrays& a, const Arrays& b);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_REPORT_DIFFERENCE_H_

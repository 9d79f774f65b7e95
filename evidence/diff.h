// The fields, the first step and the tensors in which two experiments differ.
#ifndef VERBATIM_EVIDENCE_DIFF_H_
#define VERBATIM_EVIDENCE_DIFF_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "evidence/context.h"
#include "evidence/lookup.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

struct Differences {
  std::string text;
  absl::Status verdict;  // OK if they are one experiment whose runs agree as far as both go.
};

absl::StatusOr<Differences> Diff(Context& context, const NamedExperiment& a,
                                 const NamedExperiment& b);

// A row for each field that differs, defaults included. Empty if there is none.
std::string SpecDifferences(const Experiment& a, const Experiment& b);

// A row for each tensor that differs in any bit. Empty if there is none.
std::string TensorDifferences(const Arrays& a, const Arrays& b);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_DIFF_H_

// What differs among any number of specs.
#ifndef VERBATIM_PIPELINE_SPEC_DIFFERING_FIELDS_H_
#define VERBATIM_PIPELINE_SPEC_DIFFERING_FIELDS_H_

#include <string>
#include <vector>

#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

struct DifferingField {
  std::string path;
  bool in_id = true;
  std::vector<std::string> values;  // For each spec; "-" where it has none.
};

// The fields, defaults included, that are not the same in all the specs.
std::vector<DifferingField> DifferingFields(const std::vector<const Experiment*>& specs);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_DIFFERING_FIELDS_H_

#ifndef VERBATIM_TOOLS_REFERENCE_SPEC_FIELDS_H_
#define VERBATIM_TOOLS_REFERENCE_SPEC_FIELDS_H_

#include <string>
#include <vector>

#include "google/protobuf/descriptor.h"

namespace verbatim {

struct SpecField {
  std::string path;
  const google::protobuf::FieldDescriptor* descriptor;
  std::string frozen_line;  // Of frozen_fields.txt.
  std::string row_start;    // Its row of docs/fields.md, up to the meaning.
};

// Each field that a spec can have with the models and readers of this program, blocks before their
// contents.
std::vector<SpecField> SpecFields();

}  // namespace verbatim

#endif  // VERBATIM_TOOLS_REFERENCE_SPEC_FIELDS_H_

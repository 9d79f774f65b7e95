#ifndef VERBATIM_BASE_EXTENSION_H_
#define VERBATIM_BASE_EXTENSION_H_

#include <string>
#include <vector>

#include "google/protobuf/message.h"

namespace verbatim {

// The full name of the extension that a spec's `model` or `data` sets, such as "verbatim.gpt":
// the key of Registry and CodeDigest. Empty if none is set, which a checked spec rules out.
inline std::string ChosenExtension(const google::protobuf::Message& message) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->is_extension()) return std::string(field->full_name());
  }
  return "";
}

}  // namespace verbatim

#endif  // VERBATIM_BASE_EXTENSION_H_

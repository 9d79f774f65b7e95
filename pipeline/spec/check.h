// The rules of base/rules.proto, applied to any message, and the one that ties two fields together.
#ifndef VERBATIM_PIPELINE_SPEC_CHECK_H_
#define VERBATIM_PIPELINE_SPEC_CHECK_H_

#include <optional>
#include <string>

#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"

namespace verbatim {

struct BrokenRule {
  std::string path;     // Of the field at fault.
  std::string problem;  // Names the field and what is allowed.
  int line = 1;         // Of the field, or of the nearest block around it that was written.
  int column = 1;
};

// The first rule that `message` breaks. `places` may be null.
std::optional<BrokenRule> FindBrokenRule(const google::protobuf::Message& message,
                                         const google::protobuf::TextFormat::ParseInfoTree* places);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_CHECK_H_

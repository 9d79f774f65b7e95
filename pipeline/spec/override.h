// --set FIELD=VALUE.
#ifndef VERBATIM_PIPELINE_SPEC_OVERRIDE_H_
#define VERBATIM_PIPELINE_SPEC_OVERRIDE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace verbatim {

// FIELD is a path with dots, in which an extension goes by its short name (model.gpt.layers) or its
// full one in brackets, and an element by its index (data.source[0].file[0].name). VALUE is written
// as in a spec and replaces all that the field held; text needs no quotes, and no text clears it.
// A block that holds one extension, such as `model`, also takes a name: that of a built-in
// experiment, whose block it gets, or else that of an extension, at its defaults.
// Choosing an extension or a member of a oneof drops the other. Returns the field's path as PathOf
// gives it. Rules are not checked.
absl::StatusOr<std::string> ApplyOverride(std::string_view assignment,
                                          google::protobuf::Message& root);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_OVERRIDE_H_

// Files with a JSON object on each line.
#ifndef VERBATIM_DATA_AGENTS_JSON_LINES_H_
#define VERBATIM_DATA_AGENTS_JSON_LINES_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "google/protobuf/struct.pb.h"

namespace verbatim {

using JsonValue = google::protobuf::Value;

// Passes each object to `visit`, and gives its errors their place. Protobuf's parser bounds the
// nesting.
absl::Status ForEachObject(const SourceBytes& file,
                           absl::FunctionRef<absl::Status(const JsonValue&)> visit);

// A value of no kind if there is no such key or item.
const JsonValue& ValueAt(const JsonValue& object, std::string_view key);
const JsonValue& FirstItem(const JsonValue& list);

// The string under this key, in ASCII.
absl::StatusOr<std::string> TextAt(const JsonValue& object, std::string_view key);

}  // namespace verbatim

#endif  // VERBATIM_DATA_AGENTS_JSON_LINES_H_

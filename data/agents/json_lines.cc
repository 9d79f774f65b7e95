#include "data/agents/json_lines.h"

#include "base/status.h"
#include "data/formats/text_lines.h"
#include "google/protobuf/json/json.h"

namespace verbatim {

absl::Status ForEachObject(const SourceBytes& file,
                           absl::FunctionRef<absl::Status(const JsonValue&)> visit) {
  bool empty = true;
  VERBATIM_RETURN_IF_ERROR(ForEachLine(file, [&](std::string_view line) {
    empty = false;
    JsonValue json;
    if (google::protobuf::json::JsonStringToMessage(line, json.mutable_struct_value()).ok()) {
      return visit(json);
    }
    return BadInput("this is no whole JSON object, or is nested too deeply; write one to a line");
  }));
  return empty ? BadInput(file.name, ": the file is empty") : absl::OkStatus();
}

const JsonValue& ValueAt(const JsonValue& object, std::string_view key) {
  const auto& fields = object.struct_value().fields();
  const auto found = fields.find(key);
  return found == fields.end() ? JsonValue::default_instance() : found->second;
}

const JsonValue& FirstItem(const JsonValue& list) {
  const auto& items = list.list_value().values();
  return items.empty() ? JsonValue::default_instance() : items[0];
}

absl::StatusOr<std::string> TextAt(const JsonValue& object, std::string_view key) {
  const JsonValue& value = ValueAt(object, key);
  if (value.has_string_value()) return AsAscii(value.string_value());
  return BadInput("the key \"", key, "\" is missing or holds no string");
}

}  // namespace verbatim

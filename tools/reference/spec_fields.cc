#include "tools/reference/spec_fields.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/spec/schema.h"

namespace verbatim {
namespace {

void AddFields(const google::protobuf::Message& message, const std::string& parent, bool in_id,
               std::vector<SpecField>& fields) {
  for (const google::protobuf::FieldDescriptor* field : FieldsOf(*message.GetDescriptor())) {
    const std::string path = PathOf(parent, *field, kSingular) + (field->is_repeated() ? "[]" : "");
    const bool counts = in_id && !RulesOf(*field).outside_id();
    const std::optional<Scalar> value = DefaultOf(message, *field);
    const bool is_block = field->message_type() != nullptr;
    const char* no_value = RulesOf(*field).required() ? "required"
                           : IsChoice(*field)         ? "choice"
                                                      : "none";
    fields.push_back({path, field,
                      absl::StrCat(path, " ", field->cpp_type_name(), " ",
                                   value ? ScalarText(*value) : "-", counts ? "" : " outside_id"),
                      absl::StrCat("| `", path, "` | ", field->cpp_type_name(), " | ",
                                   value ? ScalarText(*value) : no_value, " | ",
                                   is_block ? "a block" : AllowedValues(*field), " | ",
                                   counts ? "yes" : "no", " |")});
    if (!is_block) continue;
    auto* factory = google::protobuf::MessageFactory::generated_factory();
    AddFields(*factory->GetPrototype(field->message_type()), path, counts, fields);
  }
}

}  // namespace

std::vector<SpecField> SpecFields() {
  std::vector<SpecField> fields;
  AddFields(Experiment(), "", true, fields);
  return fields;
}

}  // namespace verbatim

#include "pipeline/spec/differing_fields.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <utility>

#include "pipeline/spec/published.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/spec.h"

namespace verbatim {
namespace {

// Sets the last value of each field below `parent`, which has `count` of them by then.
void AddColumn(const google::protobuf::Message& message, const DifferingField& parent, size_t count,
               std::map<std::string, DifferingField>& fields) {
  for (const auto* field : FieldsOf(*message.GetDescriptor())) {
    for (const int index : IndicesOf(message, *field)) {
      const DifferingField place = {
          PathOf(parent.path, *field, index), parent.in_id && !RulesOf(*field).outside_id(), {}};
      auto& values = fields.try_emplace(place.path, place).first->second.values;
      values.resize(count, "-");
      if (field->message_type() == nullptr) {
        values.back() = ScalarText(GetScalar(message, *field, index));
      } else {
        if (IsChoice(*field)) values.back() = "chosen";
        AddColumn(GetMessage(message, *field, index), place, count, fields);
      }
    }
  }
}

}  // namespace

std::vector<DifferingField> DifferingFields(const std::vector<const Experiment*>& specs) {
  std::map<std::string, DifferingField> fields;
  for (size_t i = 0; i < specs.size(); ++i) {
    AddColumn(WithDefaults(WithoutSecrets(*specs[i])), {}, i + 1, fields);
  }
  std::vector<DifferingField> differing;
  for (auto& [path, field] : fields) {
    field.values.resize(specs.size(), "-");
    if (std::ranges::count(field.values, field.values.front()) == std::ssize(specs)) continue;
    differing.push_back(std::move(field));
  }
  return differing;
}

}  // namespace verbatim

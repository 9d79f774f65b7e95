#include "pipeline/spec/schema.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace verbatim {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <typename Number>
std::string Shortest(Number number) {
  // The shortest form alone would turn a million into 1e+06, which no integer field takes.
  const bool plain = std::abs(number) >= 1e-4 && std::abs(number) < 1e15;
  const auto format = plain ? std::chars_format::fixed : std::chars_format::general;
  std::array<char, 48> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, format).ptr};
}

std::string KindOf(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
    case FieldDescriptor::CPPTYPE_INT64:
      return "a whole number";
    case FieldDescriptor::CPPTYPE_UINT32:
      return "a whole number from 0 to 4294967295";
    case FieldDescriptor::CPPTYPE_UINT64:
      return "a whole number from 0 to 18446744073709551615";
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_FLOAT:
      return "a finite number";
    case FieldDescriptor::CPPTYPE_BOOL:
      return "true or false";
    case FieldDescriptor::CPPTYPE_STRING:
      return RulesOf(field).sha256() ? "64 hexadecimal digits in quotes" : "UTF-8 text in quotes";
    case FieldDescriptor::CPPTYPE_ENUM: {
      std::string names;
      for (int i = 0; i < field.enum_type()->value_count(); ++i) {
        absl::StrAppend(&names, i == 0 ? "" : " or ", field.enum_type()->value(i)->name());
      }
      return names;
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  return absl::StrCat("a block { } of ", FieldNames(*field.message_type()));
}

}  // namespace

const FieldRules& RulesOf(const FieldDescriptor& field) {
  return field.options().GetExtension(rules);
}

std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& type) {
  std::vector<const FieldDescriptor*> fields;
  if (type.extension_range_count() > 0) type.file()->pool()->FindAllExtensions(&type, &fields);
  std::ranges::sort(fields, {}, &FieldDescriptor::full_name);
  for (int i = 0; i < type.field_count(); ++i) fields.insert(fields.begin() + i, type.field(i));
  return fields;
}

bool IsChoice(const FieldDescriptor& field) {
  return field.is_extension() || field.real_containing_oneof() != nullptr;
}

std::string NameOf(const FieldDescriptor& field) {
  if (field.is_extension()) return absl::StrCat("[", field.full_name(), "]");
  return std::string(field.name());
}

std::string PathOf(std::string_view parent, const FieldDescriptor& field, int index) {
  std::string path = absl::StrCat(parent, parent.empty() ? "" : ".", NameOf(field));
  if (index != kSingular) absl::StrAppend(&path, "[", index, "]");
  return path;
}

std::string FieldNames(const Descriptor& type) {
  std::vector<std::string> names;
  for (const FieldDescriptor* field : FieldsOf(type)) names.push_back(NameOf(*field));
  return absl::StrJoin(names, ", ");
}

std::string AllowedValues(const FieldDescriptor& field) {
  const FieldRules& bounds = RulesOf(field);
  std::string text = KindOf(field);
  if (bounds.has_at_least()) absl::StrAppend(&text, ", at least ", Shortest(bounds.at_least()));
  if (bounds.has_above()) absl::StrAppend(&text, ", above ", Shortest(bounds.above()));
  if (bounds.has_at_most()) absl::StrAppend(&text, ", at most ", Shortest(bounds.at_most()));
  if (bounds.has_below()) absl::StrAppend(&text, ", below ", Shortest(bounds.below()));
  return text;
}

std::vector<int> IndicesOf(const Message& message, const FieldDescriptor& field) {
  if (!field.is_repeated()) {
    if (message.GetReflection()->HasField(message, &field)) return {kSingular};
    return {};
  }
  std::vector<int> indices(message.GetReflection()->FieldSize(message, &field));
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

const Message& GetMessage(const Message& message, const FieldDescriptor& field, int index) {
  if (index == kSingular) return message.GetReflection()->GetMessage(message, &field);
  return message.GetReflection()->GetRepeatedMessage(message, &field, index);
}

Scalar GetScalar(const Message& message, const FieldDescriptor& field, int index) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
#define VERBATIM_GET(Type)                                    \
  (index == kSingular ? reflection.Get##Type(message, &field) \
                      : reflection.GetRepeated##Type(message, &field, index))
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return int64_t{VERBATIM_GET(Int32)};
    case FieldDescriptor::CPPTYPE_INT64:
      return VERBATIM_GET(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return uint64_t{VERBATIM_GET(UInt32)};
    case FieldDescriptor::CPPTYPE_UINT64:
      return VERBATIM_GET(UInt64);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return double{VERBATIM_GET(Float)};
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return VERBATIM_GET(Double);
    case FieldDescriptor::CPPTYPE_BOOL:
      return VERBATIM_GET(Bool);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumName{VERBATIM_GET(Enum)->name()};
    default:
      ABSL_CHECK(field.cpp_type() == FieldDescriptor::CPPTYPE_STRING);
      return VERBATIM_GET(String);
  }
#undef VERBATIM_GET
}

std::optional<Scalar> DefaultOf(const Message& message, const FieldDescriptor& field) {
  if (!field.has_default_value()) return std::nullopt;
  auto* factory = message.GetReflection()->GetMessageFactory();
  return GetScalar(*factory->GetPrototype(message.GetDescriptor()), field, kSingular);
}

std::string ScalarText(const Scalar& value) {
  struct Printer {
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(int64_t number) const { return absl::StrCat(number); }
    std::string operator()(uint64_t number) const { return absl::StrCat(number); }
    std::string operator()(double number) const { return Shortest(number); }
    std::string operator()(const EnumName& choice) const { return std::string(choice.name); }
    std::string operator()(const std::string& text) const {
      return absl::StrCat("\"", absl::Utf8SafeCEscape(text), "\"");
    }
  };
  return std::visit(Printer(), value);
}

std::string ShortestText(double number) { return Shortest(number); }
std::string ShortestText(float number) { return Shortest(number); }

}  // namespace verbatim

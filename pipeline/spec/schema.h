// What reflection says about the fields of a spec, in the forms that its checks, its id and its
// messages share.
#ifndef VERBATIM_PIPELINE_SPEC_SCHEMA_H_
#define VERBATIM_PIPELINE_SPEC_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/rules.pb.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace verbatim {

struct EnumName {
  bool operator==(const EnumName&) const = default;
  std::string_view name;
};

// A value that is no message. Narrow numbers are widened, which is exact.
using Scalar = std::variant<bool, int64_t, uint64_t, double, EnumName, std::string>;

// The index of the value of a field that is not repeated.
inline constexpr int kSingular = -1;

const FieldRules& RulesOf(const google::protobuf::FieldDescriptor& field);

// The declared fields, then the extensions built into this program, by name.
std::vector<const google::protobuf::FieldDescriptor*> FieldsOf(
    const google::protobuf::Descriptor& type);

// Whether the field is an extension or a member of a oneof: one of several, of which one is set.
bool IsChoice(const google::protobuf::FieldDescriptor& field);

// As in a spec: "seed" or "[verbatim.gpt]".
std::string NameOf(const google::protobuf::FieldDescriptor& field);

// Such as "model.[verbatim.gpt].layers" or "data.source[0]".
std::string PathOf(std::string_view parent, const google::protobuf::FieldDescriptor& field,
                   int index);

// The names of FieldsOf(type), joined by commas.
std::string FieldNames(const google::protobuf::Descriptor& type);

// In words, such as "a whole number, at least 1, at most 256".
std::string AllowedValues(const google::protobuf::FieldDescriptor& field);

// The indices of the values that are set: none, kSingular, or 0, 1, 2 and so on.
std::vector<int> IndicesOf(const google::protobuf::Message& message,
                           const google::protobuf::FieldDescriptor& field);
const google::protobuf::Message& GetMessage(const google::protobuf::Message& message,
                                            const google::protobuf::FieldDescriptor& field,
                                            int index);
Scalar GetScalar(const google::protobuf::Message& message,
                 const google::protobuf::FieldDescriptor& field, int index);

// Only a default that the schema spells out counts. `message` gives the type.
std::optional<Scalar> DefaultOf(const google::protobuf::Message& message,
                                const google::protobuf::FieldDescriptor& field);

// As in a spec.
std::string ScalarText(const Scalar& value);

// The fewest digits that read back exactly, in any locale.
std::string ShortestText(double number);
std::string ShortestText(float number);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_SCHEMA_H_

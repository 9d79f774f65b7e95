#include "pipeline/spec/identity.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "pipeline/spec/schema.h"

namespace verbatim {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string PercentEncoded(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (absl::ascii_isalnum(byte)) {
      text += static_cast<char>(byte);
    } else {
      absl::StrAppendFormat(&text, "%%%02X", byte);
    }
  }
  return text;
}

// Nothing here may rest on how a library prints a value.
std::string Encode(const Scalar& value) {
  struct Encoder {
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(int64_t number) const { return absl::StrCat(number); }
    std::string operator()(uint64_t number) const { return absl::StrCat(number); }
    std::string operator()(double number) const {
      return absl::StrFormat("0x%016x", number == 0 ? 0 : std::bit_cast<uint64_t>(number));
    }
    std::string operator()(const EnumName& choice) const { return std::string(choice.name); }
    std::string operator()(const std::string& text) const {
      return absl::StrCat("\"", PercentEncoded(text), "\"");
    }
  };
  return std::visit(Encoder(), value);
}

void AddLines(const Message& message, std::string_view parent, std::vector<std::string>& lines) {
  for (const FieldDescriptor* field : FieldsOf(*message.GetDescriptor())) {
    if (RulesOf(*field).outside_id()) continue;
    // Here the presence of a value says something, whatever the value is.
    const bool presence_counts = field->is_repeated() || IsChoice(*field);
    for (const int index : IndicesOf(message, *field)) {
      const std::string path = PathOf(parent, *field, index);
      if (field->message_type() != nullptr) {
        if (presence_counts) lines.push_back(path + "={}");
        AddLines(GetMessage(message, *field, index), path, lines);
        continue;
      }
      const Scalar value = GetScalar(message, *field, index);
      if (presence_counts || DefaultOf(message, *field) != value) {
        lines.push_back(absl::StrCat(path, "=", Encode(value)));
      }
    }
  }
}

}  // namespace

std::string CanonicalEncoding(const Experiment& spec) {
  std::vector<std::string> lines;
  AddLines(spec, "", lines);
  std::ranges::sort(lines);
  return absl::StrCat("verbatim id 1\n", absl::StrJoin(lines, "\n"), "\n");
}

std::string ExperimentId(const Experiment& spec) { return Sha256(CanonicalEncoding(spec)); }

}  // namespace verbatim

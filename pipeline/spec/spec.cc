#include "pipeline/spec/spec.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "pipeline/spec/check.h"
#include "pipeline/spec/data_overrides.h"
#include "pipeline/spec/override.h"
#include "pipeline/spec/schema.h"
#include "pipeline/spec/textproto.h"
#include "utf8_validity.h"

namespace verbatim {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;

Message& Mutable(Message& message, const FieldDescriptor& field, int index) {
  if (index == kSingular) return *message.GetReflection()->MutableMessage(&message, &field);
  return *message.GetReflection()->MutableRepeatedMessage(&message, &field, index);
}

// Gives one spelling to values that the id treats as equal: hashes in lower case, and -0 as 0.
void Normalize(Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsOf(*message.GetDescriptor())) {
    for (const int index : IndicesOf(message, *field)) {
      if (field->message_type() != nullptr) {
        Normalize(Mutable(message, *field, index));
        continue;
      }
      const Scalar value = GetScalar(message, *field, index);
      const auto* text = std::get_if<std::string>(&value);
      if (text != nullptr && RulesOf(*field).sha256()) {
        index == kSingular
            ? reflection.SetString(&message, field, absl::AsciiStrToLower(*text))
            : reflection.SetRepeatedString(&message, field, index, absl::AsciiStrToLower(*text));
      } else if (value == Scalar(0.0) && field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
        index == kSingular ? reflection.SetDouble(&message, field, 0)
                           : reflection.SetRepeatedDouble(&message, field, index, 0);
      } else if (value == Scalar(0.0)) {
        index == kSingular ? reflection.SetFloat(&message, field, 0)
                           : reflection.SetRepeatedFloat(&message, field, index, 0);
      }
    }
  }
}

void FillDefaults(Message& message, int depth) {
  for (const FieldDescriptor* field : FieldsOf(*message.GetDescriptor())) {
    std::vector<int> indices = IndicesOf(message, *field);
    const bool implied = indices.empty() && !field->is_repeated() && !IsChoice(*field);
    if (field->message_type() == nullptr) {
      const std::optional<Scalar> value = DefaultOf(message, *field);
      if (!implied || !value) continue;
      ABSL_CHECK(TextFormat::ParseFieldValueFromString(ScalarText(*value), field, &message));
      continue;
    }
    // An absent block that may be empty stands for its defaults.
    if (implied && depth < kMaxTextprotoDepth / 2 &&
        !FindBrokenRule(GetMessage(message, *field, kSingular), nullptr)) {
      indices.push_back(kSingular);
    }
    for (const int index : indices) FillDefaults(Mutable(message, *field, index), depth + 1);
  }
}

// Whether one path is the other or lies within it.
bool Overlap(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.starts_with(b) && (a.size() == b.size() || a[b.size()] == '.' || a[b.size()] == '[');
}

std::string NameFromFile(std::string_view file_name) {
  const std::string_view base = file_name.substr(file_name.rfind('/') + 1);
  const std::string_view stem = base.substr(0, base.rfind('.'));
  return std::string(stem.empty() || !utf8_range::IsStructurallyValid(stem) ? "unnamed" : stem);
}

}  // namespace

absl::StatusOr<Experiment> ParseSpec(std::string_view text, std::string_view file_name,
                                     std::span<const std::string> overrides) {
  if (text.size() > kMaxSpecBytes) return BadInput(file_name, ": a spec may be 1 MiB at most");
  if (text.empty() && overrides.empty()) return BadInput(file_name, ": the file is empty");
  Experiment spec;
  TextFormat::ParseInfoTree places;
  if (const absl::Status status = ParseTextproto(text, spec, &places); !status.ok()) {
    return BadInput(file_name, ":", status.message());
  }
  std::vector<std::string> paths;
  DataOverrides data_overrides;
  for (const std::string& assignment : overrides) {
    const Data before = spec.data();
    absl::StatusOr<std::string> path = ApplyOverride(assignment, spec);
    if (!path.ok()) return WithContext(path.status(), "--set " + assignment);
    if (spec.has_data()) data_overrides.Note(*path, before, *spec.mutable_data());
    paths.push_back(*std::move(path));
  }
  Normalize(spec);
  if (const std::optional<BrokenRule> broken = FindBrokenRule(spec, &places)) {
    for (size_t i = paths.size(); i-- > 0;) {
      if (Overlap(paths[i], broken->path)) {
        return BadInput("--set ", overrides[i], ": ", broken->problem);
      }
    }
    return BadInput(file_name, ":", broken->line, ":", broken->column, ": ", broken->problem);
  }
  data_overrides.Finish(*spec.mutable_data());
  if (spec.name().empty()) spec.set_name(NameFromFile(file_name));
  return spec;
}

absl::Status CheckSpec(const Experiment& spec) {
  const std::optional<BrokenRule> broken = FindBrokenRule(spec, nullptr);
  return broken ? BadInput(broken->problem) : absl::OkStatus();
}

Experiment WithDefaults(Experiment spec) {
  FillDefaults(spec, 0);
  return spec;
}

std::string PrintSpec(const Experiment& spec) { return PrintTextproto(WithDefaults(spec)); }

}  // namespace verbatim

// Holds the schema of every shipped model and reader to the frozen list and to docs/spec.md.

#include "pipeline/spec/schema.h"

#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Contents(const char* path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Calls `visit` for each field that a spec can have.
template <typename Visitor>
void VisitSchema(const Message& message, const std::string& parent, bool in_id, Visitor& visit) {
  for (const FieldDescriptor* field : FieldsOf(*message.GetDescriptor())) {
    const std::string path = PathOf(parent, *field, kSingular) + (field->is_repeated() ? "[]" : "");
    const bool counts = in_id && !RulesOf(*field).outside_id();
    visit(path, *field, DefaultOf(message, *field), counts);
    if (field->message_type() == nullptr) continue;
    auto* factory = google::protobuf::MessageFactory::generated_factory();
    VisitSchema(*factory->GetPrototype(field->message_type()), path, counts, visit);
  }
}

// An id leaves defaults out, so it would not notice a changed one.
TEST(SchemaTest, FieldsAndDefaultsAreFrozen) {
  std::set<std::string> lines;
  auto add = [&](const std::string& path, const FieldDescriptor& field,
                 const std::optional<Scalar>& value, bool in_id) {
    lines.insert(absl::StrCat(path, " ", field.cpp_type_name(), " ",
                              value ? ScalarText(*value) : "-", in_id ? "" : " outside_id"));
  };
  VisitSchema(Experiment(), "", true, add);
  const std::string frozen = Contents("pipeline/spec/frozen_fields.txt");
  for (const std::string_view line : absl::StrSplit(frozen, '\n', absl::SkipEmpty())) {
    if (line.starts_with('#')) continue;
    EXPECT_EQ(lines.erase(std::string(line)), 1U) << "a released field has changed: " << line;
  }
  EXPECT_TRUE(lines.empty()) << "add to frozen_fields.txt:\n" << absl::StrJoin(lines, "\n");
}

TEST(SchemaTest, ReferenceHasARowForEachField) {
  std::vector<std::string> rows;
  auto add = [&](const std::string& path, const FieldDescriptor& field,
                 const std::optional<Scalar>& value, bool in_id) {
    const std::string_view no_value = RulesOf(field).required() ? "required"
                                      : IsChoice(field)         ? "choice"
                                                                : "none";
    rows.push_back(absl::StrCat("| `", path, "` | ", field.cpp_type_name(), " | ",
                                value ? ScalarText(*value) : std::string(no_value), " | ",
                                field.message_type() == nullptr ? AllowedValues(field) : "a block",
                                " | ", in_id ? "yes" : "no", " |"));
  };
  VisitSchema(Experiment(), "", true, add);
  const std::string page = Contents("docs/spec.md");
  std::string missing;
  for (const std::string& row : rows) {
    if (page.find(row) == std::string::npos) absl::StrAppend(&missing, row, "\n");
  }
  EXPECT_TRUE(missing.empty()) << "docs/spec.md lacks rows that start:\n" << missing;
  const std::vector<std::string_view> pieces = absl::StrSplit(page, "\n| `");
  EXPECT_EQ(pieces.size() - 1, rows.size()) << "docs/spec.md has a row too many or too few";
}

}  // namespace
}  // namespace verbatim

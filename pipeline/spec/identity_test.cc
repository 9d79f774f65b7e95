#include "pipeline/spec/identity.h"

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
#include "pipeline/spec/schema.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Id(const std::vector<std::string>& overrides = {}) {
  return ExperimentId(TestSpec(overrides));
}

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

// Papers cite ids. Whatever makes this test fail is wrong, and the test is right.
TEST(IdentityTest, EncodingAndIdsAreFrozen) {
  EXPECT_EQ(CanonicalEncoding(TestSpec()), R"(verbatim id 1
data.[verbatim.generated_text].characters=100
data.[verbatim.generated_text].context=4
data.[verbatim.generated_text]={}
data.records_sha256="abababababababababababababababababababababababababababababababab"
model.[verbatim.gpt].heads=2
model.[verbatim.gpt].layers=1
model.[verbatim.gpt].positions=4
model.[verbatim.gpt].width=8
model.[verbatim.gpt]={}
optimizer.adamw={}
optimizer.learning_rate=0x3fe0000000000000
seed=1
training.batch_size=2
training.epochs=2
training.steps_per_epoch=2
)");
  EXPECT_EQ(Id(), "8e288d7b417aab0f128ca2cf1054755851859f8a13317e819182544e1300e8d3");
  EXPECT_EQ(Id({"data.text={context: 4 replace_non_ascii: true}", "seed=18446744073709551615",
                "optimizer.schedule=COSINE_BY_EPOCH", "validation.sample_size=3"}),
            "6ec0f9abb4965abbaaf134d6c176d31654d18717b9090e7a9b6deca159a957f4");
}

TEST(IdentityTest, IgnoresWhatCannotChangeTheResult) {
  EXPECT_EQ(Id({"name=x", "description=y", "data.credit=z", "target={metric: 'loss' at_most: 1}",
                "data.source={file {name: 'a' url: 'b' sha256: '" + std::string(64, '0') + "'}}",
                "split_seed=42", "validation={}", "optimizer.adamw.beta1=0.90",
                "optimizer.clip_norm=-0.0", "optimizer.schedule=CONSTANT"}),
            Id());
  Experiment negative_zero = TestSpec();
  negative_zero.mutable_optimizer()->mutable_adamw()->set_beta1(-0.0);
  EXPECT_EQ(ExperimentId(negative_zero), Id({"optimizer.adamw.beta1=0"}));
}

TEST(IdentityTest, CountsEveryBit) {
  std::set<std::string> ids = {Id({"seed=0"}), Id({"optimizer.learning_rate=0.5000000000000001"}),
                               Id({"validation.every_epochs=2"}), Id({"split_seed=0"}),
                               Id({"data.records_sha256=" + std::string(64, 'c')})};
  for (int bit = 0; bit < 64; ++bit) ids.insert(Id({absl::StrCat("seed=", uint64_t{1} << bit)}));
  EXPECT_EQ(ids.size(), 69U);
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

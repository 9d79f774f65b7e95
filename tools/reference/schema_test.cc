// Holds the schema of every shipped model and reader to the frozen list and to docs/fields.md.
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/code_digest.h"
#include "base/io/file.h"
#include "gtest/gtest.h"
#include "pipeline/run/code_key.h"
#include "tools/reference/spec_fields.h"

namespace verbatim {
namespace {

constexpr std::string_view kRemedy = "; run ./bazel run //tools/reference:write";

// An id leaves defaults out, so it would not notice a changed one.
TEST(Schema, FieldsAndDefaultsAreFrozen) {
  std::set<std::string> lines;
  for (const SpecField& field : SpecFields()) lines.insert(field.frozen_line);
  const std::string frozen = ReadFile("pipeline/spec/frozen_fields.txt", 1 << 20).value();
  for (const std::string_view line : absl::StrSplit(frozen, '\n', absl::SkipEmpty())) {
    if (line.starts_with('#')) continue;
    EXPECT_EQ(lines.erase(std::string(line)), 1U) << "a released field has changed: " << line;
  }
  EXPECT_TRUE(lines.empty()) << "not yet frozen: " << absl::StrJoin(lines, ", ") << kRemedy;
}

TEST(ReleasedCode, IsThatOfThisTree) {
  EXPECT_EQ(ReleasedParts().size(), CodeDigests().size()) << kRemedy;
  for (const auto& [part, first, now] : ReleasedParts())
    EXPECT_EQ(CodeDigest(part).value(), now)
        << part << " was edited; once the goldens hold" << kRemedy;
}

TEST(Schema, TheReferenceHasARowForEachField) {
  const std::string page = ReadFile("docs/fields.md", 1 << 20).value();
  const std::vector<SpecField> fields = SpecFields();
  for (const SpecField& field : fields) {
    EXPECT_NE(page.find(field.row_start), std::string::npos) << field.path << kRemedy;
  }
  const std::vector<std::string_view> pieces = absl::StrSplit(page, "\n| `");
  EXPECT_EQ(pieces.size() - 1, fields.size()) << "a row too many or too few" << kRemedy;
}

}  // namespace
}  // namespace verbatim

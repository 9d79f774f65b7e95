// Writes what is generated from the code: docs/fields.md, the list in docs/ops.md, the frozen
// fields and the digests of released code.
//   ./bazel run //tools/reference:write
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/code_digest.h"
#include "base/io/file.h"
#include "base/status.h"
#include "google/protobuf/compiler/importer.h"
#include "google/protobuf/descriptor_database.h"
#include "numerics/torch/op_table.h"
#include "pipeline/run/code_key.h"
#include "tools/reference/spec_fields.h"

namespace verbatim {
namespace {

namespace protobuf = google::protobuf;

constexpr std::string_view kIntroduction = R"(# The fields of a spec

`./bazel run //tools/reference:write` generates this page from the protos. [spec.md](spec.md) says
how a spec is read.

`[]` marks a field that may be repeated. Of the fields marked *choice* in one block, exactly one must
be given. Fields that cannot change the result are outside the [id](identity.md). Names, types and
defaults never change once released: `pipeline/spec/frozen_fields.txt` lists them, and a test holds
that list and this page to the protos.
)";

template <typename Descriptor>
std::string Comment(const Descriptor& descriptor) {
  protobuf::SourceLocation location;
  if (!descriptor.GetSourceLocation(&location)) return "";
  std::string text = absl::StrReplaceAll(location.leading_comments,
                                         {{"\n", " "}, {"|", "\\|"}, {"*", "\\*"}, {"<", "\\<"}});
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

std::string Meaning(const protobuf::FieldDescriptor& field) {
  std::string text = Comment(field);
  if (field.is_extension()) text = Comment(*field.message_type());
  for (int i = 0; field.enum_type() != nullptr && i < field.enum_type()->value_count(); ++i) {
    const protobuf::EnumValueDescriptor& value = *field.enum_type()->value(i);
    if (!Comment(value).empty()) absl::StrAppend(&text, " `", value.name(), "`: ", Comment(value));
  }
  return text;
}

// A table for each model, each reader and each other block of the top level.
std::string SectionOf(const SpecField& field) {
  const size_t extension = field.path.find(".[");
  if (extension != std::string::npos)
    return field.path.substr(0, field.path.find(']', extension) + 1);
  const size_t dot = field.path.find('.');
  return dot == std::string::npos && field.descriptor->message_type() == nullptr
             ? "Top level"
             : field.path.substr(0, dot);
}

std::string Page() {
  // Compiled descriptors have lost their comments, so the sources are parsed again.
  protobuf::compiler::DiskSourceTree sources;
  sources.MapPath("", ".");
  protobuf::DescriptorPoolDatabase compiled(*protobuf::DescriptorPool::generated_pool());
  protobuf::compiler::SourceTreeDescriptorDatabase parsed(&sources, &compiled);
  const protobuf::DescriptorPool pool(&parsed);

  std::vector<std::pair<std::string, std::string>> sections;
  for (const SpecField& field : SpecFields()) {
    auto section =
        std::ranges::find(sections, SectionOf(field), [](const auto& s) { return s.first; });
    if (section == sections.end()) section = sections.emplace(section, SectionOf(field), "");
    ABSL_CHECK(pool.FindFileByName(field.descriptor->file()->name()) != nullptr) << field.path;
    const std::string_view name = field.descriptor->full_name();
    const auto* source = field.descriptor->is_extension() ? pool.FindExtensionByName(name)
                                                          : pool.FindFieldByName(name);
    absl::StrAppend(&section->second, field.row_start, " ", Meaning(*source), " |\n");
  }
  std::string page(kIntroduction);
  for (const auto& [title, rows] : sections) {
    absl::StrAppend(&page, title.ends_with(']') ? "\n### " : "\n## ", title,
                    "\n\n| Field | Type | Default | Allowed | In the id | Meaning "
                    "|\n|---|---|---|---|---|---|\n",
                    rows);
  }
  return page;
}

std::string ReleasedCode() {
  std::string text =
      "// Written by ./bazel run //tools/reference:write; code_key.h explains it.\n// clang-format "
      "off\n";
  for (const auto& [part, now] : CodeDigests()) {
    const auto listed = std::ranges::find(ReleasedParts(), part, &ReleasedPart::part);
    absl::StrAppend(&text, "{\"", part, "\", \"",
                    listed == ReleasedParts().end() ? now : listed->first, "\", \"", now, "\"},\n");
  }
  return text;
}

// The page as it is, with a new table at its end.
std::string WithOpTable(std::string_view page) {
  constexpr std::string_view kHead = "| File | Ops |\n|---|---|\n";
  std::string text = absl::StrCat(page.substr(0, page.find(kHead)), kHead);
  for (const auto& [file, names] : numerics::PortableOpsByFile()) {
    std::set<std::string> stems;
    for (const std::string& name : names) stems.insert(name.substr(0, name.find('.')));
    absl::StrAppend(&text, "| `", file, "` | `", absl::StrJoin(stems, "` `"), "` |\n");
  }
  return text;
}

absl::Status Write() {
  VERBATIM_ASSIGN_OR_RETURN(const std::string ops, ReadFile("docs/ops.md", 1 << 20));
  VERBATIM_RETURN_IF_ERROR(WriteFile("docs/ops.md", WithOpTable(ops)));
  VERBATIM_RETURN_IF_ERROR(WriteFile("pipeline/run/released_code.inc", ReleasedCode()));
  const std::string frozen = "pipeline/spec/frozen_fields.txt";
  VERBATIM_ASSIGN_OR_RETURN(const std::string text, ReadFile(frozen, 1 << 20));
  std::set<std::string> lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
  for (const SpecField& field : SpecFields()) lines.insert(field.frozen_line);
  VERBATIM_RETURN_IF_ERROR(WriteFile(frozen, absl::StrJoin(lines, "\n") + "\n"));
  return WriteFile("docs/fields.md", Page());
}

}  // namespace
}  // namespace verbatim

int main() {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  if (workspace == nullptr || chdir(workspace) != 0) {
    absl::FPrintF(stderr, "usage: ./bazel run //tools/reference:write\n");
    return 2;
  }
  const absl::Status status = verbatim::Write();
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.message());
  return status.ok() ? 0 : 1;
}

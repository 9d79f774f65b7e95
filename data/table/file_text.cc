#include "data/table/file_text.h"

#include <unicode/bytestream.h>
#include <unicode/errorcode.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "data/unicode.h"
#include "data/unpack.h"
#include "utf8_validity.h"

namespace verbatim::tables {
namespace {

bool IsTable(std::string_view path, const TableDialect& dialect) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (!dialect.member().empty()) return path == dialect.member() || name == dialect.member();
  // macOS adds a hidden twin of each file.
  return !name.starts_with('.') &&
         (absl::EndsWithIgnoreCase(name, ".csv") || absl::EndsWithIgnoreCase(name, ".tsv"));
}

absl::StatusOr<SourceBytes> Unzip(const SourceBytes& file, const TableDialect& dialect) {
  constexpr std::string_view kRemedy = "; name the table as dialect { member: \"...\" }";
  std::optional<SourceBytes> table;
  VERBATIM_RETURN_IF_ERROR(VisitMembers(std::span(&file, 1), [&](Member& member) -> absl::Status {
    if (!IsTable(member.path(), dialect)) return absl::OkStatus();
    if (table)
      return BadInput("both ", table->name, " and ", member.name(), " are tables", kRemedy);
    VERBATIM_ASSIGN_OR_RETURN(table, member.Read());
    return absl::OkStatus();
  }));
  if (table) return *std::move(table);
  return BadInput(file.name, ": the archive holds no ",
                  dialect.member().empty() ? ".csv or .tsv file" : dialect.member(), kRemedy);
}

absl::StatusOr<SourceBytes> Unpack(const SourceBytes& file, const TableDialect& dialect) {
  const std::string_view bytes = file.bytes;
  const bool zip = bytes.starts_with("PK\x03\x04");
  if (bytes.starts_with("\xD0\xCF\x11\xE0") ||
      (zip && (absl::StrContains(bytes, "xl/workbook.") ||
               absl::StrContains(bytes.substr(0, 200), "opendocument")))) {
    return BadInput(file.name, ": this is a spreadsheet's own format; save it as CSV");
  }
  return zip ? Unzip(file, dialect) : Decompress(file);
}

// `bytes` start with a byte order mark. What is malformed becomes invalid UTF-8.
std::string FromUtf16(std::string_view bytes) {
  std::string text;
  for (Characters characters = Characters::OfFile(bytes); !characters.done();) {
    const int character = characters.Next();
    if (character == Characters::kMalformed) return text + '\xFF';
    AppendUtf8(character, text);
  }
  return text;
}

std::string FromWindows1252(std::string_view bytes) {
  // The bytes 0x80 to 0x9F; all others are their own code point.
  constexpr std::u16string_view kHigh = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(kHigh.size() == 32);
  std::string text;
  for (const unsigned char byte : bytes) {
    AppendUtf8(byte >= 0x80 && byte < 0xA0 ? kHigh[byte - 0x80] : byte, text);
  }
  return text;
}

std::string AsUtf8(std::string_view bytes, TableDialect::Encoding encoding) {
  if (absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF")) return std::string(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return FromUtf16(bytes);
  if (encoding == TableDialect::UTF_8) return std::string(bytes);
  if (encoding == TableDialect::WINDOWS_1252) return FromWindows1252(bytes);
  return FromUtf16(
      absl::StrCat(encoding == TableDialect::UTF_16BE ? "\xFE\xFF" : "\xFF\xFE", bytes));
}

// Some programs write an accent, or each letter of a syllable, as a character of its own.
std::string Composed(const std::string& text) {
  icu::ErrorCode error;
  std::string composed;
  icu::StringByteSink sink(&composed, static_cast<int32_t>(text.size()));
  icu::Normalizer2::getNFCInstance(error)->normalizeUTF8(0, text, sink, nullptr, error);
  ABSL_CHECK(error.isSuccess()) << error.errorName();
  return composed;
}

void UnifyLineEnds(std::string& text) {
  size_t kept = 0;
  char previous = 0;
  for (const char character : text) {
    if (character != '\n' || previous != '\r') text[kept++] = character == '\r' ? '\n' : character;
    previous = character;
  }
  text.resize(kept);
}

}  // namespace

absl::StatusOr<std::string> TextOfTable(const SourceBytes& file, const TableDialect& dialect) {
  VERBATIM_ASSIGN_OR_RETURN(const SourceBytes plain, Unpack(file, dialect));
  std::string text = AsUtf8(plain.bytes, dialect.encoding());
  UnifyLineEnds(text);
  while (text.ends_with('\x1A')) text.pop_back();  // The end of a file in DOS.
  const size_t zero = text.find('\0');
  const size_t bad = std::min(zero, utf8_range::SpanStructurallyValid(text));
  if (bad == text.size() && bad > INT32_MAX)
    return BadInput(file.name, ": more than 2 GiB of text");
  if (bad == text.size()) return Composed(text);
  return BadInput(file.name, ":",
                  1 + std::ranges::count(std::string_view(text).substr(0, bad), '\n'),
                  zero == bad ? ": a zero byte shows that this" : ": this",
                  " is not text in UTF-8; save it so, or name its encoding, as in dialect { "
                  "encoding: ",
                  zero == std::string::npos ? "WINDOWS_1252"
                  : zero % 2 == 0           ? "UTF_16BE"
                                            : "UTF_16LE",
                  " }");
}

}  // namespace verbatim::tables

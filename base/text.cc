#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"

namespace verbatim {
namespace {

// Also what is malformed, the separators of lines, and the marks that set the direction of writing.
bool IsControl(int32_t character) {
  return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
         (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text, std::string_view keep) {
  std::string shown;
  while (!text.empty()) {
    std::string_view character = text;
    const bool control = IsControl(TakeCharacter(text));
    character.remove_suffix(text.size());
    if (control && keep.find(character) == std::string_view::npos) {
      for (const unsigned char byte : character) absl::StrAppendFormat(&shown, "\\x%02x", byte);
    } else {
      shown += character;
    }
  }
  return shown;
}

std::string ShellWord(std::string_view text) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-./=:,+@").find(c) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string TexText(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\textbackslash{}"},
                                               {"{", "\\textbraceleft{}"},
                                               {"}", "\\textbraceright{}"},
                                               {"~", "\\textasciitilde{}"},
                                               {"^", "\\textasciicircum{}"},
                                               {"<", "\\textless{}"},
                                               {">", "\\textgreater{}"},
                                               {"|", "\\textbar{}"},
                                               {"\"", "\\textquotedbl{}"},
                                               {"--", "-{}-{}"},
                                               {"@", "{@}"},
                                               {"#", "\\#"},
                                               {"$", "\\$"},
                                               {"%", "\\%"},
                                               {"&", "\\&"},
                                               {"_", "\\_"}});
}

std::string FileNameFor(std::string_view name) {
  std::string safe;
  while (!name.empty() && safe.size() < 64) {
    const char c = name.front();
    TakeCharacter(name);
    safe += absl::ascii_isalnum(c) || (c == '-' && !safe.empty()) ? c : '_';
  }
  return safe.empty() ? "_" : safe;
}

std::string CountText(int64_t count) {
  std::string text = absl::StrCat(count);
  for (size_t i = text.size(); i > (count < 0 ? 4U : 3U); i -= 3) text.insert(i - 3, ",");
  return text;
}

std::string BytesText(uint64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGT";
  for (; size >= 1024 && units.size() > 1; units.remove_prefix(1)) size /= 1024;
  return absl::StrFormat("%.1f %ciB", size, units.front());
}

std::string DurationText(double seconds) {
  if (seconds < 9.95) return absl::StrFormat("%.1f s", seconds);
  const int64_t whole = std::llround(std::min(seconds, 1e15));
  if (whole < 60) return absl::StrCat(whole, " s");
  if (whole < 3600) return absl::StrCat(whole / 60, " min ", whole % 60, " s");
  return absl::StrCat(whole / 3600, " h ", whole / 60 % 60, " min");
}

std::string TableText(const std::vector<std::vector<std::string>>& rows,
                      std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], static_cast<size_t>(CountCharacters(Printable(row[i]))));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string gap(widths[i] - CountCharacters(cell), ' ');
      absl::StrAppend(&line, alignment[i] == 'r' ? gap + cell : cell + gap, "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace verbatim

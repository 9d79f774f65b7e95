#include "pipeline/report/text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "pipeline/spec/schema.h"
#include "utf8_validity.h"

namespace verbatim {
namespace {

// Takes one character from `text`, or one byte if no valid character starts there.
std::string_view TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const size_t length = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  std::string_view character = text.substr(0, length);
  if (!utf8_range::IsStructurallyValid(character)) character = text.substr(0, 1);
  text.remove_prefix(character.size());
  return character;
}

bool IsStrayByte(std::string_view character) {
  return character.size() == 1 && !absl::ascii_isascii(character.front());
}

bool IsControl(std::string_view character) {
  return character < " " || character == "\x7f" ||
         (character >= "\u0080" && character <= "\u009f") ||
         // Separators of lines, and the marks that set the direction of writing.
         (character >= "\u2028" && character < "\u202f") ||
         (character > "\u2065" && character < "\u206a");
}

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text, std::string_view keep) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    if ((IsControl(character) || IsStrayByte(character)) &&
        keep.find(character) == std::string_view::npos) {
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
    const char c = TakeCharacter(name).front();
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
      widths[i] = std::max(widths[i], Width(Printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string gap(widths[i] - Width(cell), ' ');
      absl::StrAppend(&line, alignment[i] == 'r' ? gap + cell : cell + gap, "  ");
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text);
    if (IsStrayByte(character)) {
      json += "\\ufffd";
    } else if (IsControl(character)) {
      unsigned code = character.front() & (character.size() == 1 ? 0x7f : 0x0f);
      for (const char byte : character.substr(1)) code = (code << 6) | (byte & 0x3f);
      absl::StrAppendFormat(&json, "\\u%04x", code);
    } else {
      absl::StrAppend(&json, character == "\"" || character == "\\" ? "\\" : "", character);
    }
  }
  return json + "\"";
}

std::string JsonStringOrNull(std::string_view text) {
  return text.empty() ? "null" : JsonString(text);
}

std::string JsonNumber(std::optional<double> number) {
  return number && std::isfinite(*number) ? ShortestText(*number) : "null";
}

std::string JsonArray(const std::vector<std::string>& values) {
  return absl::StrCat("[", absl::StrJoin(values, ", "), "]");
}

JsonObject& JsonObject::Add(std::string_view key, std::string_view json) {
  members_.push_back(absl::StrCat(JsonString(key), ": ", json));
  return *this;
}

JsonObject& JsonObject::Add(std::string_view key, int64_t count) {
  return Add(key, absl::StrCat(count));
}

std::string JsonObject::OneLine() const {
  return absl::StrCat("{", absl::StrJoin(members_, ", "), "}");
}

std::string JsonObject::KeyPerLine() const {
  return absl::StrCat("{\n  ", absl::StrJoin(members_, ",\n  "), "\n}\n");
}

}  // namespace verbatim

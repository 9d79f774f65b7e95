#include "data/formats/text_lines.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/unicode.h"

namespace verbatim {

absl::Status ForEachLine(const SourceBytes& file,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) {
  absl::StatusOr<std::string> text = DecodeText(file.bytes);
  if (!text.ok()) return BadInput(file.name, ":", text.status().message());
  std::erase(*text, '\x1A');  // The end of a file in DOS.
  int64_t number = 0;
  for (std::string_view line : absl::StrSplit(*text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty())
      VERBATIM_RETURN_IF_ERROR(WithContext(visit(line), absl::StrCat(file.name, ":", number)));
  }
  return absl::OkStatus();
}

std::string AsAscii(std::string_view utf8) {
  std::string text;
  while (!utf8.empty()) {
    const int character = TakeCharacter(utf8);
    if (character != '\r')
      text += character > 0 && character < 128 ? static_cast<char>(character) : '?';
  }
  return text;
}

}  // namespace verbatim

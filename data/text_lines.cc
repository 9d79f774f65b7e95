#include "data/text_lines.h"

#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "data/unicode.h"

namespace verbatim {

absl::Status ForEachLine(const SourceBytes& file,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) {
  Characters characters = Characters::OfFile(file.bytes);
  std::string line;
  int previous = 0;
  for (int64_t number = 1; !characters.done() || !line.empty();) {
    const int character = characters.done() ? '\n' : characters.Next();
    if (character == Characters::kMalformed || character == 0) {
      return BadInput(file.name, ":", number, ": this is not text in UTF-8; save it so");
    }
    if (std::exchange(previous, character) == '\r' && character == '\n') continue;
    if (character != '\n' && character != '\r') {
      if (character != '\x1A') AppendUtf8(character, line);  // The end of a file in DOS.
      continue;
    }
    if (const std::string_view text = absl::StripAsciiWhitespace(line); !text.empty()) {
      VERBATIM_RETURN_IF_ERROR(WithContext(visit(text), absl::StrCat(file.name, ":", number)));
    }
    line.clear();
    ++number;
  }
  return absl::OkStatus();
}

std::string AsAscii(std::string_view utf8) {
  std::string text;
  for (Characters characters(utf8); !characters.done();) {
    const int character = characters.Next();
    if (character == '\r') continue;
    text += character > 0 && character < 128 ? static_cast<char>(character) : '?';
  }
  return text;
}

}  // namespace verbatim

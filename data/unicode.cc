#include "data/unicode.h"

#include <array>

#include "absl/strings/strip.h"

namespace verbatim {
namespace {

constexpr int kHighSurrogates = 0xD800;
constexpr int kLowSurrogates = 0xDC00;
constexpr int kSurrogatesOfAKind = 0x400;
// The first character that needs so many more bytes in UTF-8, and the marks of its first byte.
constexpr std::array kFirstWithMore = {0, 0x80, 0x800, 0x10000};
constexpr std::array kLeadMarks = {0, 0xC0, 0xE0, 0xF0};

bool IsSurrogate(int unit) {
  return unit >= kHighSurrogates && unit < kLowSurrogates + kSurrogatesOfAKind;
}

}  // namespace

Characters Characters::OfFile(std::string_view bytes) {
  Characters characters(bytes);
  characters.big_endian_ = absl::ConsumePrefix(&characters.rest_, "\xFE\xFF");
  characters.utf16_ = characters.big_endian_ || absl::ConsumePrefix(&characters.rest_, "\xFF\xFE");
  if (!characters.utf16_) absl::ConsumePrefix(&characters.rest_, "\xEF\xBB\xBF");
  return characters;
}

int Characters::TakeByte() {
  if (done()) return kMalformed;
  const auto byte = static_cast<unsigned char>(rest_.front());
  rest_.remove_prefix(1);
  return byte;
}

int Characters::TakeUnit() {
  const int first = TakeByte();
  const int second = TakeByte();
  if (second == kMalformed) return kMalformed;
  return big_endian_ ? (first * 256) + second : (second * 256) + first;
}

int Characters::NextUtf16() {
  const int unit = TakeUnit();
  if (!IsSurrogate(unit)) return unit;
  const int low = TakeUnit();
  if (unit >= kLowSurrogates || low < kLowSurrogates || !IsSurrogate(low)) return kMalformed;
  return 0x10000 + ((unit - kHighSurrogates) * kSurrogatesOfAKind) + (low - kLowSurrogates);
}

int Characters::NextUtf8() {
  const int lead = TakeByte();
  if (lead < 0x80) return lead;
  int more = 3;
  while (lead < kLeadMarks[more]) --more;
  int character = lead - kLeadMarks[more];
  for (int i = 0; i < more; ++i) {
    const int byte = TakeByte();
    if (byte / 0x40 != 2) return kMalformed;
    character = (character * 0x40) + (byte % 0x40);
  }
  const bool shortest = more > 0 && character >= kFirstWithMore[more];
  return shortest && character <= 0x10FFFF && !IsSurrogate(character) ? character : kMalformed;
}

void AppendUtf8(char32_t character, std::string& text) {
  int more = 3;
  while (character < static_cast<char32_t>(kFirstWithMore[more])) --more;
  text += static_cast<char>(kLeadMarks[more] + (character >> (6 * more)));
  while (more-- > 0) text += static_cast<char>(0x80 + ((character >> (6 * more)) % 0x40));
}

}  // namespace verbatim

// The reader of text files. However an editor saved a text (UTF-8 or UTF-16, with or without a byte
// order mark, with any line ends), its records are the same.
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/strip.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/character_windows.h"
#include "data/dataset.h"
#include "data/text.pb.h"

namespace verbatim {
namespace {

// Steps through a file's characters, telling only ASCII ones apart.
class Characters {
 public:
  static constexpr int kNotAscii = 128;
  static constexpr int kMalformed = -1;

  explicit Characters(std::string_view bytes)
      : big_endian_(absl::ConsumePrefix(&bytes, "\xFE\xFF")),
        utf16_(big_endian_ || absl::ConsumePrefix(&bytes, "\xFF\xFE")),
        rest_(utf16_ ? bytes : absl::StripPrefix(bytes, "\xEF\xBB\xBF")) {}

  bool done() const { return rest_.empty(); }
  int Next() { return utf16_ ? NextUtf16() : NextUtf8(); }

 private:
  int TakeByte() {
    if (done()) return kMalformed;
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return byte;
  }

  int TakeUnit() {
    const int first = TakeByte();
    const int second = TakeByte();
    if (second == kMalformed) return kMalformed;
    return big_endian_ ? (first * 256) + second : (second * 256) + first;
  }

  int NextUtf16() {
    const int unit = TakeUnit();
    if (unit < kNotAscii) return unit;
    if (unit / 0x400 == 0xD800 / 0x400) {
      return TakeUnit() / 0x400 == 0xDC00 / 0x400 ? kNotAscii : kMalformed;
    }
    return kNotAscii;
  }

  int NextUtf8() {
    const int lead = TakeByte();
    if (lead < kNotAscii) return lead;
    if (lead < 0xC2 || lead > 0xF4) return kMalformed;
    for (const int longer_from : {0xC0, 0xE0, 0xF0}) {
      if (lead >= longer_from && TakeByte() / 0x40 != 2) return kMalformed;
    }
    return kNotAscii;
  }

  bool big_endian_;
  bool utf16_;
  std::string_view rest_;
};

absl::Status AppendAscii(const SourceBytes& file, bool replace_non_ascii, std::string& text) {
  int64_t line = 1;
  int64_t column = 0;
  int previous = 0;
  for (Characters characters(file.bytes); !characters.done();) {
    const int character = characters.Next();
    ++column;
    if (character == Characters::kMalformed || character == 0) {
      return BadInput(file.name, ":", line, ":", column, ": this is not text in UTF-8; save it so");
    }
    if (character == Characters::kNotAscii && !replace_non_ascii) {
      return BadInput(file.name, ":", line, ":", column,
                      ": this character is not ASCII; set replace_non_ascii: true in "
                      "[verbatim.text] to read such characters as \"?\"");
    }
    if (character == '\r' || character == '\n') {
      column = 0;
      if (character == '\r' || previous != '\r') {
        text.push_back('\n');
        ++line;
      }
    } else {
      text.push_back(character == Characters::kNotAscii ? '?' : static_cast<char>(character));
    }
    previous = character;
  }
  return absl::OkStatus();
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  if (files.empty()) return BadInput("[verbatim.text] needs a source { file { ... } } beside it");
  std::string joined;
  for (const SourceBytes& file : files) {
    VERBATIM_RETURN_IF_ERROR(
        AppendAscii(file, data.GetExtension(text).replace_non_ascii(), joined));
  }
  return CharacterRecords(joined);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const Text& config = data.GetExtension(text);
  return OpenCharacterWindows(records, config.context(),
                              {config.train_fraction(), config.test_fraction()});
}

const bool kRegistered = Registry<Reader>::Add("verbatim.text", {Decode, Open});

}  // namespace
}  // namespace verbatim

// The reader of text files. However an editor saved a text (UTF-8 or UTF-16, with or without a byte
// order mark, with any line ends), its records are the same.
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/character_windows.h"
#include "data/dataset.h"
#include "data/text.pb.h"
#include "data/unicode.h"

namespace verbatim {
namespace {

constexpr int kAsciiCharacters = 128;

absl::Status Append(const SourceBytes& file, const Text& config, std::string& text) {
  int64_t line = 1;
  int64_t column = 0;
  int previous = 0;
  for (Characters characters = Characters::OfFile(file.bytes); !characters.done();) {
    const int character = characters.Next();
    ++column;
    if (character == Characters::kMalformed || character == 0) {
      return BadInput(file.name, ":", line, ":", column, ": this is not text in UTF-8; save it so");
    }
    const bool foreign = character >= kAsciiCharacters && config.vocabulary() == Text::ASCII;
    if (foreign && !config.replace_non_ascii()) {
      return BadInput(file.name, ":", line, ":", column,
                      ": this character is not ASCII; in [verbatim.text], set vocabulary: "
                      "OWN_CHARACTERS to keep it, or replace_non_ascii: true to read it as \"?\"");
    }
    if (character == '\r' || character == '\n') {
      column = 0;
      if (character == '\r' || previous != '\r') {
        text.push_back('\n');
        ++line;
      }
    } else {
      AppendUtf8(foreign ? '?' : character, text);
    }
    previous = character;
  }
  return absl::OkStatus();
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  if (files.empty()) return BadInput("[verbatim.text] needs a source { file { ... } } beside it");
  const Text& config = data.GetExtension(text);
  if (config.vocabulary() != Text::ASCII && config.replace_non_ascii()) {
    return BadInput("data.text.replace_non_ascii is for the ASCII vocabulary; remove it");
  }
  std::string joined;
  for (const SourceBytes& file : files) VERBATIM_RETURN_IF_ERROR(Append(file, config, joined));
  if (config.vocabulary() == Text::ASCII) return CharacterRecords(joined);
  return OwnCharacterRecords(joined);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const Text& config = data.GetExtension(text);
  return OpenCharacterWindows(records, config.context(),
                              {config.train_fraction(), config.test_fraction()});
}

bool Wants(std::string_view path) { return absl::EndsWithIgnoreCase(path, ".txt"); }

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.text", {.decode = Decode, .open = Open, .wants_from_folder = Wants});

}  // namespace
}  // namespace verbatim

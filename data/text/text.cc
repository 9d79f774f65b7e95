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
#include "base/unicode.h"
#include "data/dataset.h"
#include "data/text/character_windows.h"
#include "data/text/text.pb.h"

namespace verbatim {
namespace {

constexpr int kAsciiCharacters = 128;

absl::Status Append(const SourceBytes& file, const Text& config, std::string& text) {
  const absl::StatusOr<std::string> decoded = DecodeText(file.bytes);
  if (!decoded.ok()) return BadInput(file.name, ":", decoded.status().message());
  for (std::string_view rest = *decoded; !rest.empty();) {
    const std::string_view before =
        std::string_view(*decoded).substr(0, decoded->size() - rest.size());
    const int character = TakeCharacter(rest);
    const bool foreign = character >= kAsciiCharacters && config.vocabulary() == Text::ASCII;
    if (foreign && !config.replace_non_ascii()) {
      return BadInput(file.name, ":", 1 + std::ranges::count(before, '\n'), ":",
                      before.size() - before.rfind('\n'),
                      ": this character is not ASCII; in [verbatim.text], set vocabulary: "
                      "OWN_CHARACTERS to keep it, or replace_non_ascii: true to read it as \"?\"");
    }
    AppendUtf8(foreign ? '?' : character, text);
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

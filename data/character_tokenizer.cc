#include "data/character_tokenizer.h"

#include <algorithm>
#include <numeric>

#include "base/status.h"
#include "data/unicode.h"

namespace verbatim {

CharacterTokenizer CharacterTokenizer::Ascii() {
  std::vector<int64_t> ascii(128);
  std::iota(ascii.begin(), ascii.end(), 0);
  return CharacterTokenizer(std::move(ascii));
}

absl::StatusOr<std::vector<int64_t>> CharacterTokenizer::Encode(std::string_view text) const {
  std::vector<int64_t> tokens;
  for (Characters characters(text); !characters.done();) {
    const auto found = std::ranges::equal_range(characters_, int64_t{characters.Next()});
    if (found.empty()) {
      return BadInput("character ", tokens.size() + 1, " is not ",
                      characters_ == Ascii().characters_ ? "ASCII" : "among those of the data",
                      ", all that the model knows");
    }
    tokens.push_back(found.begin() - characters_.begin());
  }
  return tokens;
}

std::string CharacterTokenizer::Decode(std::span<const int64_t> tokens) const {
  std::string text;
  for (const int64_t token : tokens) AppendUtf8(characters_.at(token), text);
  return text;
}

}  // namespace verbatim

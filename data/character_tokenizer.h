#ifndef VERBATIM_DATA_CHARACTER_TOKENIZER_H_
#define VERBATIM_DATA_CHARACTER_TOKENIZER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/dataset.h"

namespace verbatim {

// Each character is a token.
class CharacterTokenizer final : public Tokenizer {
 public:
  static CharacterTokenizer Ascii();
  // The tokens' code points, in rising order.
  explicit CharacterTokenizer(std::vector<int64_t> characters)
      : characters_(std::move(characters)) {}

  std::span<const int64_t> characters() const { return characters_; }
  int64_t size() const { return std::ssize(characters_); }

  absl::StatusOr<std::vector<int64_t>> Encode(std::string_view text) const override;
  std::string Decode(std::span<const int64_t> tokens) const override;

 private:
  std::vector<int64_t> characters_;
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_CHARACTER_TOKENIZER_H_

#include "data/character_windows.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace verbatim {
namespace {

constexpr int64_t kVocabulary = 128;

class CharacterWindows final : public Dataset, Tokenizer {
 public:
  CharacterWindows(Array text, int64_t context, int64_t train_length)
      : text_(std::move(text)), context_(context), train_length_(train_length) {}

  DataShape shape() const override { return {.vocabulary = kVocabulary, .context = context_}; }

  int64_t size(Split split) const override {
    if (split == Split::kTrain) return train_length_ - context_ - 1;
    return (std::ssize(text_.bytes) - train_length_ - 1) / context_;
  }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    std::vector<int64_t> tokens;
    std::vector<int64_t> targets;
    for (const int64_t example : examples) {
      const int64_t start = split == Split::kTrain ? example : train_length_ + (example * context_);
      const auto window = text_.values<uint8_t>().subspan(start, context_ + 1);
      tokens.insert(tokens.end(), window.begin(), window.end() - 1);
      targets.insert(targets.end(), window.begin() + 1, window.end());
    }
    const std::vector<int64_t> shape = {std::ssize(examples), context_};
    return {{"tokens", Array::Of(std::move(tokens), shape)},
            {"targets", Array::Of(std::move(targets), shape)}};
  }

  const Tokenizer* tokenizer() const override { return this; }

  absl::StatusOr<std::vector<int64_t>> Encode(std::string_view text) const override {
    std::vector<int64_t> tokens;
    for (const unsigned char byte : text) {
      if (byte >= kVocabulary) {
        return BadInput("character ", tokens.size() + 1, " is not ASCII, all that the model knows");
      }
      tokens.push_back(byte);
    }
    return tokens;
  }

  std::string Decode(std::span<const int64_t> tokens) const override {
    return {tokens.begin(), tokens.end()};
  }

 private:
  Array text_;
  int64_t context_;
  int64_t train_length_;
};

}  // namespace

Arrays CharacterRecords(std::string_view text) {
  return {
      {"tokens", Array::Of(std::vector<uint8_t>(text.begin(), text.end()), {std::ssize(text)})}};
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenCharacterWindows(const Arrays& records,
                                                              int64_t context,
                                                              double train_fraction) {
  const Array* text = FindArray(records, "tokens", DType::kUint8, 1);
  if (text == nullptr) return BadInput("the records hold no text");
  const int64_t length = std::ssize(text->bytes);
  const auto train_length = static_cast<int64_t>(train_fraction * static_cast<double>(length));
  auto windows = std::make_unique<CharacterWindows>(*text, context, train_length);
  if (windows->size(Split::kTrain) < 1 || windows->size(Split::kValidation) < 1) {
    return BadInput("the text has ", train_length, " characters for training and ",
                    length - train_length, " for validation, but each needs ", context + 2,
                    "; use more text, a shorter context or another train_fraction");
  }
  return windows;
}

}  // namespace verbatim

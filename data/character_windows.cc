#include "data/character_windows.h"

#include <algorithm>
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
  CharacterWindows(Array text, int64_t context, const SplitSizes& lengths)
      : text_(std::move(text)), context_(context), lengths_(lengths) {}

  DataShape shape() const override { return {.vocabulary = kVocabulary, .context = context_}; }

  int64_t size(Split split) const override {
    if (split == Split::kTrain) return lengths_.train - context_ - 1;
    return std::max<int64_t>(0, lengths_.of(split) - 1) / context_;
  }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    std::vector<int64_t> tokens;
    std::vector<int64_t> targets;
    for (const int64_t example : examples) {
      const int64_t start =
          split == Split::kTrain ? example : lengths_.start(split) + (example * context_);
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
  SplitSizes lengths_;
};

}  // namespace

Arrays CharacterRecords(std::string_view text) {
  return {
      {"tokens", Array::Of(std::vector<uint8_t>(text.begin(), text.end()), {std::ssize(text)})}};
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenCharacterWindows(const Arrays& records,
                                                              int64_t context,
                                                              const SplitFractions& fractions) {
  const Array* text = FindArray(records, "tokens", DType::kUint8, 1);
  if (text == nullptr) return BadInput("the records hold no text");
  if (text->bytes.empty()) return BadInput("the text is empty");
  VERBATIM_ASSIGN_OR_RETURN(const SplitSizes lengths,
                            CutSplits(text->shape[0], fractions, "characters"));
  auto windows = std::make_unique<CharacterWindows>(*text, context, lengths);
  if (windows->size(Split::kTrain) < 1 || windows->size(Split::kValidation) < 1) {
    return BadInput("the text has ", lengths.train, " characters for training and ",
                    lengths.validation, " for validation, but each needs ", context + 2,
                    "; use more text, a shorter context or another train_fraction");
  }
  if (lengths.test > 0 && windows->size(Split::kTest) < 1) {
    return BadInput("the text has ", lengths.test, " characters for testing, but needs ",
                    context + 1, "; use more text, a shorter context or a larger test_fraction");
  }
  return windows;
}

}  // namespace verbatim

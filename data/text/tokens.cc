// The reader of token files. They can be gigabytes long, so the records are views of their bytes.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "data/new_examples.h"
#include "data/text/token_windows.h"
#include "data/text/tokens.pb.h"

namespace verbatim {
namespace {

absl::Status CheckVocabulary(std::span<const uint16_t> values, int64_t vocabulary) {
  // Without an early exit the compiler vectorises it.
  uint16_t highest = 0;
  for (const uint16_t token : values) highest = std::max(highest, token);
  if (highest < vocabulary) return absl::OkStatus();
  const auto beyond = std::ranges::find_if(values, [&](int token) { return token >= vocabulary; });
  return BadInput("offset ", 2 * (beyond - values.begin()), ": the token ", *beyond,
                  " is not below the vocabulary of ", vocabulary, ", and the highest is ", highest,
                  "; raise vocabulary, or check that the file is plain little-endian uint16");
}

// Wider tokens that fit 16 bits read as tokens with a zero after each.
bool LooksWider(std::span<const uint16_t> values) {
  for (size_t i = 1; i < values.size(); i += 2) {
    if (values[i] != 0) return false;
  }
  return values.size() >= 64;
}

absl::StatusOr<Array> TokensOf(const SourceBytes& file, int64_t vocabulary) {
  constexpr std::string_view kRemedy = "; write it with NumPy's astype(\"<u2\").tofile()";
  if (file.bytes.starts_with("\x93NUMPY")) {
    return BadInput(file.name, ": this is a .npy file, not bare tokens", kRemedy);
  }
  if (file.bytes.size() % 2 != 0) {
    return BadInput(file.name, ": offset ", file.bytes.size() - 1,
                    ": the file ends in half a token; it is cut short, or not of uint16");
  }
  Array array = {DType::kUint16, {std::ssize(file.bytes) / 2}, file.bytes, nullptr};
  if (LooksWider(array.values<uint16_t>())) {
    return BadInput(file.name, ": every second token is 0, as in a file of wider numbers", kRemedy);
  }
  VERBATIM_RETURN_IF_ERROR(
      WithContext(CheckVocabulary(array.values<uint16_t>(), vocabulary), file.name));
  return array;
}

Array Part(Array array, int64_t first, int64_t count) {
  array.bytes = array.bytes.substr(2 * first, 2 * count);
  array.shape = {count};
  return array;
}

class TokenFiles final : public TokenWindows, public ReadsNewExamples {
 public:
  using TokenWindows::TokenWindows;

  absl::StatusOr<NewExamples> ReadNew(std::span<const SourceBytes> files) const override {
    if (files.size() != 1) return BadInput("name one token file");
    VERBATIM_ASSIGN_OR_RETURN(const Array view, TokensOf(files[0], shape().vocabulary));
    const std::span<const uint16_t> values = view.values<uint16_t>();
    return NewWindows(shape(), Array::Of(std::vector(values.begin(), values.end()), view.shape));
  }
};

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  const Tokens& config = data.GetExtension(tokens);
  if (files.empty() || files.size() > 2) {
    return BadInput(
        "[verbatim.tokens] needs a source with one file, or with a training file and a "
        "validation file");
  }
  if (files.size() == 2 && config.train_fraction() != Tokens().train_fraction()) {
    return BadInput("train_fraction splits one file, but the source has two; remove it");
  }
  Arrays records;
  VERBATIM_ASSIGN_OR_RETURN(records["tokens"], TokensOf(files[0], config.vocabulary()));
  if (files.size() == 2) {
    VERBATIM_ASSIGN_OR_RETURN(records["validation/tokens"],
                              TokensOf(files[1], config.vocabulary()));
  }
  return records;
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const Tokens& config = data.GetExtension(tokens);
  const Array* first = FindArray(records, "tokens", DType::kUint16, 1);
  const Array* second = FindArray(records, "validation/tokens", DType::kUint16, 1);
  if (first == nullptr) return BadInput("the records hold no tokens");
  for (const auto& [name, array] : records) {
    VERBATIM_RETURN_IF_ERROR(
        WithContext(CheckVocabulary(array.values<uint16_t>(), config.vocabulary()), "the records"));
  }
  const int64_t length = first->shape[0];
  const int64_t cut =
      second != nullptr
          ? length
          : static_cast<int64_t>(config.train_fraction() * static_cast<double>(length));
  const Array validation = second != nullptr ? *second : Part(*first, cut, length - cut);
  auto windows = std::make_unique<TokenFiles>(
      DataShape{.vocabulary = config.vocabulary(), .context = config.context()},
      Part(*first, 0, cut), validation);
  if (windows->size(Split::kTrain) < 1 || windows->size(Split::kValidation) < 1) {
    return BadInput("there are ", cut, " tokens for training and ", validation.shape[0],
                    " for validation, but each needs ", config.context() + 2,
                    "; use more tokens, a shorter context or another train_fraction");
  }
  return windows;
}

const bool kRegistered = Registry<Reader>::Add("verbatim.tokens", {Decode, Open});

}  // namespace
}  // namespace verbatim

// Sentences from a small grammar, such as "Two old owls watch the quiet fox near the river." There
// is spelling, word order and agreement in number to learn, and a sample shows which have been
// learnt.
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "base/registry.h"
#include "data/dataset.h"
#include "data/text/character_windows.h"
#include "data/text/generated_text.pb.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

struct Forms {
  std::string_view singular;
  std::string_view plural;
};

constexpr auto kDeterminers =
    std::to_array<Forms>({{"the", "the"}, {"one", "two"}, {"this", "these"}, {"every", "many"}});
constexpr auto kAdjectives =
    std::to_array<std::string_view>({"", "", "old ", "quiet ", "small ", "hungry ", "grey "});
constexpr auto kNouns = std::to_array<Forms>({{"fox", "foxes"},
                                              {"owl", "owls"},
                                              {"mouse", "mice"},
                                              {"goose", "geese"},
                                              {"wolf", "wolves"},
                                              {"badger", "badgers"}});
constexpr auto kVerbs = std::to_array<Forms>({{"watches", "watch"},
                                              {"follows", "follow"},
                                              {"greets", "greet"},
                                              {"carries", "carry"},
                                              {"finds", "find"}});
constexpr auto kEndings = std::to_array<std::string_view>(
    {"", "", " near the river", " in the snow", " at dawn", " behind the mill"});

class Sentence {
 public:
  Sentence(uint64_t seed, uint64_t number)
      : stream_({.seed = seed, .purpose = numerics::Purpose::kGeneratedData, .item = number}) {}

  // One choice per statement: C++ leaves the order of a call's arguments open.
  std::string Write() {
    const auto subject = AppendNounPhrase();
    absl::StrAppend(&text_, " ", Choose(kVerbs).*subject, " ");
    AppendNounPhrase();
    absl::StrAppend(&text_, Choose(kEndings), ".\n");
    text_[0] = absl::ascii_toupper(text_[0]);
    return text_;
  }

 private:
  template <typename Word, size_t kCount>
  Word Choose(const std::array<Word, kCount>& words) {
    return words[stream_.Below(choices_++, kCount)];
  }

  // Returns the phrase's number.
  std::string_view Forms::* AppendNounPhrase() {
    const auto number = Choose(std::array{&Forms::singular, &Forms::plural});
    absl::StrAppend(&text_, Choose(kDeterminers).*number, " ");
    absl::StrAppend(&text_, Choose(kAdjectives));
    absl::StrAppend(&text_, Choose(kNouns).*number);
    return number;
  }

  numerics::RandomStream stream_;
  uint64_t choices_ = 0;
  std::string text_;
};

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedText& config = data.GetExtension(generated_text);
  std::string text;
  for (uint64_t number = 0; std::ssize(text) < config.characters(); ++number) {
    text += Sentence(config.seed(), number).Write();
  }
  text.resize(config.characters());
  return CharacterRecords(text);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const GeneratedText& config = data.GetExtension(generated_text);
  return OpenCharacterWindows(records, config.context(),
                              {config.train_fraction(), config.test_fraction()});
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_text", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/registry.h"
#include "data/sentences/generated_sentences.pb.h"
#include "data/sentences/words.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr auto kFillers = std::to_array<std::string_view>(
    {"the", "a", "plot", "cast", "score", "ending", "was", "seems", "and", "rather", "very"});
// Alternately bad and good.
constexpr auto kVerdicts =
    std::to_array<std::string_view>({"dull", "fine", "flat", "witty", "stale", "moving"});

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedSentences& config = data.GetExtension(generated_sentences);
  const uint64_t count = config.sentences();
  StringTable train;
  StringTable validation;
  for (uint64_t number = 0; number < count + (count / 4); ++number) {
    const numerics::RandomStream stream(
        {.purpose = numerics::Purpose::kGeneratedData, .item = number});
    std::vector<std::string_view> words(1 + stream.Below(0, config.context() - 2));
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] = kFillers[stream.Below(3 + i, kFillers.size())];
    }
    const uint64_t verdict = stream.Below(1, kVerdicts.size());
    words[stream.Below(2, words.size())] = kVerdicts[verdict];
    (number < count ? train : validation)
        .push_back({absl::StrJoin(words, " "), verdict % 2 == 0 ? "bad" : "good"});
  }
  return SentenceRecords(train, validation);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  return OpenSentences(records, {.context = data.GetExtension(generated_sentences).context(),
                                 .vocabulary = kFillers.size() + kVerdicts.size()});
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_sentences", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim

#include "data/sentences/words.h"

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "data/splits.h"

namespace verbatim {
namespace {

enum Mark : uint8_t { kPad, kCls, kSep, kUnknown, kMarks };

std::vector<std::string> WordsOf(std::string_view sentence) {
  return absl::StrSplit(absl::StrReplaceAll(absl::AsciiStrToLower(sentence), {{"\u00A0", " "}}),
                        absl::ByAsciiWhitespace(), absl::SkipEmpty());
}

using Vocabulary = absl::flat_hash_map<std::string, int64_t>;

Vocabulary CommonestWords(const StringTable& rows, int64_t size) {
  Vocabulary counts;
  std::vector<std::string> words;
  for (const auto& row : rows) {
    for (std::string& word : WordsOf(row[0])) {
      if (++counts[word] == 1) words.push_back(std::move(word));
    }
  }
  std::ranges::stable_sort(words, std::greater(),
                           [&](const std::string& word) { return counts.at(word); });
  Vocabulary numbers;
  for (int64_t i = 0; i < std::min(size, std::ssize(words)); ++i) numbers[words[i]] = kMarks + i;
  return numbers;
}

struct Sentence {
  std::vector<int64_t> words;  // Not yet padded.
  int64_t label = 0;
};

class WordDataset final : public Dataset {
 public:
  WordDataset(const BySplit<StringTable>& rows, const WordOptions& options) : options_(options) {
    for (const Split split : kSplits) {
      for (const auto& row : rows.of(split)) classes_.push_back(row[1]);
    }
    std::ranges::sort(classes_);
    classes_.erase(std::ranges::unique(classes_).begin(), classes_.end());
    const Vocabulary vocabulary = CommonestWords(rows.train, options.vocabulary);
    words_.resize(vocabulary.size());
    for (const auto& [word, number] : vocabulary) words_[number - kMarks] = word;
    for (const Split split : kSplits) {
      std::span part = rows.of(split);
      if (split == Split::kTrain && options.train_rows > 0) part = part.first(options.train_rows);
      for (const auto& row : part) {
        sentences_.of(split).push_back(
            {Encode(row[0], vocabulary),
             std::ranges::lower_bound(classes_, row[1]) - classes_.begin()});
      }
    }
  }

  DataShape shape() const override {
    return {.context = options_.context,
            .classes = std::ssize(classes_),
            .words = kMarks + options_.vocabulary};
  }
  int64_t size(Split split) const override { return std::ssize(sentences_.of(split)); }
  std::vector<std::string> ClassNames() const override { return classes_; }
  std::vector<std::string> InputNames() const override { return words_; }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    const int64_t count = std::ssize(examples);
    std::vector<int64_t> words(count * options_.context, kPad);
    std::vector<int64_t> labels(count);
    for (int64_t i = 0; i < count; ++i) {
      const Sentence& sentence = sentences_.of(split)[examples[i]];
      std::ranges::copy(sentence.words, &words[i * options_.context]);
      labels[i] = sentence.label;
    }
    return {{"words", Array::Of(std::move(words), {count, options_.context})},
            {"labels", Array::Of(std::move(labels), {count})}};
  }

 private:
  std::vector<int64_t> Encode(std::string_view sentence, const Vocabulary& vocabulary) const {
    std::vector<int64_t> numbers = {kCls};
    for (const std::string& word : WordsOf(sentence)) {
      if (std::ssize(numbers) + 1 == options_.context) break;
      const auto found = vocabulary.find(word);
      numbers.push_back(found == vocabulary.end() ? int64_t{kUnknown} : found->second);
    }
    numbers.push_back(kSep);
    return numbers;
  }

  WordOptions options_;
  std::vector<std::string> classes_;
  std::vector<std::string> words_;
  BySplit<std::vector<Sentence>> sentences_;
};

}  // namespace

Arrays SentenceRecords(const StringTable& train, const StringTable& validation) {
  Arrays records = StringRecords("train", train);
  records.merge(StringRecords("validation", validation));
  return records;
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenSentences(const Arrays& records,
                                                       const WordOptions& options) {
  BySplit<StringTable> rows;
  VERBATIM_ASSIGN_OR_RETURN(rows.train, ReadStringTable(records, "train", 2));
  VERBATIM_ASSIGN_OR_RETURN(rows.validation, ReadStringTable(records, "validation", 2));
  if (options.train_rows > std::ssize(rows.train)) {
    return BadInput("train_rows is ", options.train_rows, " but there are only ", rows.train.size(),
                    " training sentences");
  }
  return std::make_unique<WordDataset>(rows, options);
}

}  // namespace verbatim

// The reader of Speech Commands: WORD/NAME.wav, _background_noise_/NAME.wav, and the lists of the
// clips that validate and test. The archive is too large to hold, so it is read twice: first for
// its names, from which the clips are chosen, and then for those clips.
#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/registry.h"
#include "base/sha256.h"
#include "base/status.h"
#include "data/audio/spectrograms.h"
#include "data/audio/speech_commands.pb.h"
#include "data/formats/unpack.h"
#include "data/formats/wav.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr numerics::LogMelShape kShape;
constexpr std::string_view kNoiseFolder = "_background_noise_/";
constexpr std::string_view kValidationList = "validation_list.txt";
constexpr std::string_view kTestList = "testing_list.txt";
constexpr size_t kMaxKeywords = 254;
constexpr size_t kMaxClips = 250'000;
constexpr int64_t kMaxNoiseSamples = 1 << 27;

struct Clip {
  Split split = Split::kTrain;
  uint8_t label = 0;
  int64_t row = -1;  // In its split, if it is chosen.
};

struct Contents {
  std::map<std::string, Clip, std::less<>> clips;
  std::map<std::string, std::vector<float>> noises;
  std::map<Split, SourceBytes> lists;
};

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsList(std::string_view path) {
  return BaseName(path) == kValidationList || BaseName(path) == kTestList;
}

// "WORD/NAME.wav", or empty if the path is no recording's.
std::string_view KeyOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos || slash == 0 || !absl::EndsWithIgnoreCase(path, ".wav")) {
    return "";
  }
  const std::string_view key = path.substr(path.rfind('/', slash - 1) + 1);
  return key.starts_with('.') || BaseName(key).starts_with('.') ? "" : key;
}

std::vector<std::string> ClassNames(const SpeechCommands& config) {
  std::vector<std::string> names(config.keyword().begin(), config.keyword().end());
  if (names.empty()) names = absl::StrSplit("yes no up down left right on off stop go", ' ');
  names.insert(names.end(), {"unknown", "silence"});
  return names;
}

absl::Status Note(Member& member, Contents& contents) {
  const std::string key(KeyOf(member.path()));
  bool is_new = true;
  if (IsList(member.path())) {
    const Split split = BaseName(member.path()) == kTestList ? Split::kTest : Split::kValidation;
    is_new = !contents.lists.contains(split);
    VERBATIM_ASSIGN_OR_RETURN(contents.lists[split], member.Read());
  } else if (key.starts_with(kNoiseFolder)) {
    is_new = !contents.noises.contains(key);
    VERBATIM_ASSIGN_OR_RETURN(const SourceBytes file, member.Read());
    VERBATIM_ASSIGN_OR_RETURN(contents.noises[key], ParseWav(file, kShape.rate));
    int64_t samples = 0;
    for (const auto& [name, noise] : contents.noises) samples += std::ssize(noise);
    if (samples > kMaxNoiseSamples || contents.noises.size() > 1000) {
      return BadInput(file.name, ": the limit is 1000 background recordings of ", kMaxNoiseSamples,
                      " samples in all");
    }
  } else if (!key.empty()) {
    is_new = contents.clips.emplace(key, Clip()).second;
    if (contents.clips.size() > kMaxClips) {
      return BadInput(member.name(), ": the limit is ", kMaxClips, " clips");
    }
  }
  return is_new ? absl::OkStatus() : BadInput(member.name(), " appears twice; remove one");
}

absl::Status ApplyLists(Contents& contents) {
  for (const Split split : {Split::kValidation, Split::kTest}) {
    if (!contents.lists.contains(split)) {
      return BadInput("the source needs a file named ",
                      split == Split::kTest ? kTestList : kValidationList);
    }
    const SourceBytes& list = contents.lists[split];
    const std::string text = absl::StrReplaceAll(absl::StripPrefix(list.bytes, "\xEF\xBB\xBF"),
                                                 {{"\r\n", "\n"}, {"\r", "\n"}, {"\\", "/"}});
    int64_t number = 0;
    for (std::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      line = absl::StripAsciiWhitespace(line);
      if (line.empty()) continue;
      const auto clip = contents.clips.find(KeyOf(line));
      const bool missing = clip == contents.clips.end();
      if (missing || (clip->second.split != Split::kTrain && clip->second.split != split)) {
        return BadInput(list.name, ":", number, ": \"", absl::CHexEscape(line.substr(0, 200)),
                        missing ? "\" is not among the clips" : "\" is in both lists",
                        "; fetch the data again");
      }
      clip->second.split = split;
    }
  }
  return absl::OkStatus();
}

// Labels the clips. Each keyword must have some for training.
absl::Status Label(std::span<const std::string> keywords, Contents& contents) {
  if (keywords.size() > kMaxKeywords) return BadInput("the limit is ", kMaxKeywords, " keywords");
  std::vector<bool> trained(keywords.size() + 1);
  for (auto& [key, clip] : contents.clips) {
    clip.label = std::ranges::find(keywords, key.substr(0, key.find('/'))) - keywords.begin();
    if (clip.split == Split::kTrain) trained[clip.label] = true;
  }
  for (size_t i = 0; i < keywords.size(); ++i) {
    if (trained[i]) continue;
    return BadInput("the keyword \"", keywords[i], "\" is given twice or has no training clips");
  }
  return absl::OkStatus();
}

struct Counts {
  int64_t words = 0;
  int64_t silences = 0;
};

// Gives rows, in the order of their paths, to the split's keyword clips and to those of its other
// clips whose paths have the lowest SHA-256.
Counts Choose(const SpeechCommands& config, Split split, uint8_t unknown, Contents& contents) {
  std::map<std::string, Clip*> others;
  double keyword_clips = 0;
  for (auto& [key, clip] : contents.clips) {
    if (clip.split != split) continue;
    if (clip.label == unknown) {
      others[Sha256(key)] = &clip;
    } else {
      clip.row = 0;
      ++keyword_clips;
    }
  }
  auto room = static_cast<int64_t>(config.unknown_ratio() * keyword_clips);
  for (const auto& [digest, clip] : others) {
    if (room-- > 0) clip->row = 0;
  }
  Counts counts = {.silences = static_cast<int64_t>(config.silence_ratio() * keyword_clips)};
  for (auto& [key, clip] : contents.clips) {
    if (clip.split == split && clip.row == 0) clip.row = counts.words++;
  }
  return counts;
}

// A second of some recording, at a random volume. The first eight tenths of every recording serve
// training, the ninth validation and the last testing.
absl::StatusOr<std::vector<float>> CutSilence(const Contents& contents, Split split,
                                              int64_t index) {
  if (contents.noises.empty()) {
    return BadInput("the source has no recordings in ", kNoiseFolder, "; set silence_ratio: 0");
  }
  const auto& [name, noise] =
      *std::next(contents.noises.begin(), index % std::ssize(contents.noises));
  const int64_t tenth = std::ssize(noise) / 10;
  if (tenth < kShape.samples) {
    return BadInput(absl::CHexEscape(name),
                    " is shorter than the 10 s that silence needs; remove it");
  }
  const SplitSizes parts = {{8 * tenth, tenth, tenth}};
  const numerics::RandomStream stream({.purpose = numerics::Purpose::kGeneratedData,
                                       .step = static_cast<uint64_t>(split),
                                       .item = static_cast<uint64_t>(index)});
  const auto cut = std::span(noise).subspan(
      parts.start(split) + stream.Below(0, parts.of(split) - kShape.samples + 1), kShape.samples);
  const auto volume = static_cast<float>(stream.Unit(1));
  std::vector<float> clip(cut.begin(), cut.end());
  for (float& sample : clip) sample *= volume;
  return clip;
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  const SpeechCommands& config = data.GetExtension(speech_commands);
  const std::vector<std::string> classes = ClassNames(config);
  const auto unknown = static_cast<uint8_t>(classes.size() - 2);
  Contents contents;
  VERBATIM_RETURN_IF_ERROR(
      VisitMembers(files, [&](Member& member) { return Note(member, contents); }));
  VERBATIM_RETURN_IF_ERROR(ApplyLists(contents));
  VERBATIM_RETURN_IF_ERROR(Label(std::span(classes).first(classes.size() - 2), contents));

  std::map<Split, Spectrograms> images;
  for (const Split split : kSplits) {
    const Counts counts = Choose(config, split, unknown, contents);
    if (counts.words == 0) {
      return BadInput(contents.lists[split].name, " names no clip of a keyword; add some");
    }
    Spectrograms& part =
        images.try_emplace(split, kShape, counts.words + counts.silences).first->second;
    for (int64_t i = 0; i < counts.silences; ++i) {
      VERBATIM_ASSIGN_OR_RETURN(const std::vector<float> clip, CutSilence(contents, split, i));
      VERBATIM_RETURN_IF_ERROR(part.Set(counts.words + i, clip, unknown + 1));
    }
  }
  VERBATIM_RETURN_IF_ERROR(VisitMembers(files, [&](Member& member) -> absl::Status {
    const auto found = contents.clips.find(KeyOf(member.path()));
    if (found == contents.clips.end() || found->second.row < 0) return absl::OkStatus();
    VERBATIM_ASSIGN_OR_RETURN(const SourceBytes file, member.Read());
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<float> samples, ParseWav(file, kShape.rate));
    return images.at(found->second.split).Set(found->second.row, samples, found->second.label);
  }));
  Arrays records;
  for (auto& [split, part] : images) {
    VERBATIM_ASSIGN_OR_RETURN(const LabelledImages finished, std::move(part).Finish());
    AddImageRecords(split, finished, records);
  }
  return records;
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t /*split_seed*/) {
  const SpeechCommands& config = data.GetExtension(speech_commands);
  Arrays used = records;
  if (!config.test_split()) used.erase("test/pixels");
  const std::vector<std::string> names = ClassNames(config);
  return OpenImages(used,
                    {.classes = std::ssize(names), .class_names = names, .standardize = true});
}

bool Wants(std::string_view path) { return IsList(path) || !KeyOf(path).empty(); }

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.speech_commands",
    {.decode = Decode, .open = Open, .streams = true, .wants_from_folder = Wants});

}  // namespace
}  // namespace verbatim

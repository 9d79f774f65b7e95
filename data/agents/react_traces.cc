// The reader of ReAct's printed episodes. Lines without a tag continue the last field, until the
// observation: what follows that is the notebook's own remarks and scores.
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/agents/react_traces.pb.h"
#include "data/agents/tasks.h"
#include "data/formats/text_lines.h"

namespace verbatim {
namespace {

// The start of every page that the agent fetched.
constexpr std::string_view kPageHeader = "Pages for logged out editors learn more. ";

// What follows the colon, if only `tag`, digits and spaces precede it.
std::optional<std::string_view> After(std::string_view tag, std::string_view line) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string letters(line.substr(0, colon));
  std::erase_if(letters, [](char c) { return absl::ascii_isdigit(c) || c == ' '; });
  if (!absl::EqualsIgnoreCase(letters, tag)) return std::nullopt;
  return absl::StripAsciiWhitespace(line.substr(colon + 1));
}

class Parser {
 public:
  absl::Status Read(std::string_view line) {
    if (const auto claim = After("Claim", line)) {
      VERBATIM_RETURN_IF_ERROR(EndEpisode());
      if (claim->empty()) return BadInput("the claim is empty");
      claim_ = *claim;
      in_episode_ = true;
    } else if (const auto thought = After("Thought", line)) {
      if (!in_episode_) return BadInput("a thought comes before the first \"N Claim: ...\"");
      if (!step_.empty()) return BadInput("the step before this thought has no observation");
      step_ = {std::exchange(claim_, ""), std::string(*thought)};
    } else if (const auto action = After("Action", line); action && !step_.empty()) {
      if (step_.size() > 2) return BadInput("this step has an action already");
      step_.emplace_back(*action);
    } else if (const auto observation = After("Observation", line)) {
      if (step_.size() != 3) return BadInput("an observation must follow a thought and an action");
      step_.emplace_back(absl::StripPrefix(*observation, kPageHeader));
      steps_.push_back(std::exchange(step_, {}));
    } else if (!step_.empty()) {
      absl::StrAppend(&step_.back(), step_.back().empty() ? "" : " ", line);
    }
    return absl::OkStatus();
  }

  absl::Status EndEpisode() const {
    if (step_.empty() && claim_.empty()) return absl::OkStatus();
    return BadInput("the episode before this point is cut short; complete or remove it");
  }

  const StringTable& steps() const { return steps_; }

 private:
  bool in_episode_ = false;
  std::string claim_;  // Until its first step takes it.
  std::vector<std::string> step_;
  StringTable steps_;
};

absl::StatusOr<Arrays> Decode(const Data& /*data*/, std::span<const SourceBytes> files) {
  Parser parser;
  for (const SourceBytes& file : files) {
    const size_t before = parser.steps().size();
    VERBATIM_RETURN_IF_ERROR(
        ForEachLine(file, [&](std::string_view line) { return parser.Read(AsAscii(line)); }));
    VERBATIM_RETURN_IF_ERROR(WithContext(parser.EndEpisode(), "the end of " + file.name));
    if (parser.steps().size() == before) {
      return BadInput(file.name, ": no line starts an episode, as \"1 Claim: ...\" would");
    }
  }
  return TraceRecords(parser.steps());
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const ReactTraces& config = data.GetExtension(react_traces);
  const auto open = config.task() == ReactTraces::RETRIEVAL ? OpenClaims : OpenNextActions;
  return open(records, config.framing(), split_seed);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.react_traces", {Decode, Open});

}  // namespace
}  // namespace verbatim

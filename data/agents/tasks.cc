#include "data/agents/tasks.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "data/agents/exercises.h"
#include "data/passages.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

// Later rounds count as the last of these.
constexpr int64_t kRounds = 16;

enum Column : uint8_t { kClaim, kThought, kAction, kObservation };

// Whatever starts otherwise is of the last kind.
constexpr auto kActions = std::to_array<std::string_view>({"search", "lookup", "finish", "other"});

int64_t KindOf(std::string_view action) {
  return std::find_if(kActions.begin(), kActions.end() - 1,
                      [&](std::string_view kind) {
                        return absl::StartsWithIgnoreCase(action, absl::StrCat(kind, "["));
                      }) -
         kActions.begin();
}

// Each step with its episode's claim.
absl::StatusOr<std::vector<std::string>> ClaimsOf(const StringTable& steps) {
  if (steps[0][kClaim].empty()) return BadInput("the records start without a claim");
  std::vector<std::string> claims;
  for (const auto& step : steps) {
    claims.push_back(step[kClaim].empty() ? claims.back() : step[kClaim]);
  }
  return claims;
}

struct Search {
  std::string query;
  std::string text;
  std::vector<std::string> passages;  // The right one, and any others on offer.
};

class PassageNumbers {
 public:
  int64_t Of(const std::string& passage) { return numbers_.emplace(passage, size()).first->second; }
  int64_t size() const { return std::ssize(numbers_); }

  Array Tokens(int64_t length) const {
    std::vector<int64_t> tokens(size() * length);
    for (const auto& [passage, number] : numbers_) {
      std::ranges::transform(passage, &tokens[number * length], [](char c) { return c & 127; });
    }
    return Array::Of(std::move(tokens), {size(), length});
  }

 private:
  std::map<std::string, int64_t> numbers_;
};

// A query counts once. All searches for one passage share a split, so that training never meets a
// right answer of the others. With `offered` 0, every passage is on offer.
absl::StatusOr<std::unique_ptr<Dataset>> OpenSearches(std::vector<Search> searches,
                                                      const Framing& framing, int64_t offered,
                                                      uint64_t split_seed) {
  std::set<std::string> queries;
  std::erase_if(searches, [&](const Search& s) { return !queries.insert(s.query).second; });
  std::vector<std::string> keys;
  for (Search& search : searches) {
    for (std::string& passage : search.passages) {
      passage = passage.substr(0, framing.passage_length());
    }
    keys.push_back(search.passages[0]);
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<Split> splits,
                            SplitByKey(keys, framing, split_seed, "passages"));
  PassageNumbers numbers;
  SplitSizes counts;
  for (const Split split : kSplits) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (splits[i] == split) numbers.Of(keys[i]);
    }
    counts.of(split) = numbers.size() - counts.start(split);
    if (counts.of(split) > 0 && counts.of(split) < offered) {
      return BadInput("offered is ", offered, " but the ", SplitName(split), " split has only ",
                      counts.of(split), " functions; lower it or use more data");
    }
  }
  Exercises exercises;
  for (size_t i = 0; i < keys.size(); ++i) {
    Exercise& exercise = exercises.of(splits[i]).emplace_back(Exercise{
        .text = searches[i].text, .label = numbers.Of(keys[i]), .query = searches[i].query});
    const auto offer = [&](int64_t passage) {
      if (std::ssize(exercise.offered) < offered &&
          std::ranges::count(exercise.offered, passage) == 0) {
        exercise.offered.push_back(passage);
      }
    };
    for (const std::string& passage : searches[i].passages) offer(numbers.Of(passage));
    const numerics::RandomStream stream(
        {.seed = split_seed, .purpose = numerics::Purpose::kSplit, .item = i, .draw = 1});
    for (uint64_t draw = 0; std::ssize(exercise.offered) < offered; ++draw) {
      offer(counts.start(splits[i]) + stream.Below(draw, counts.of(splits[i])));
    }
    std::ranges::sort(exercise.offered);
  }
  const Passages passages = {numbers.Tokens(framing.passage_length()), counts.train};
  return OpenExercises(std::move(exercises),
                       {.context = framing.context(), .shared = passages.ToArrays()});
}

}  // namespace

absl::StatusOr<std::unique_ptr<Dataset>> OpenSolutions(const Arrays& records,
                                                       const Framing& framing,
                                                       uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const StringTable problems, ReadStringTable(records, "problems", 2));
  std::vector<std::string> tasks;
  for (const auto& problem : problems) tasks.push_back(problem[0]);
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<Split> splits,
                            SplitByKey(tasks, framing, split_seed, "tasks"));
  const size_t context = framing.context();
  Exercises exercises;
  for (size_t i = 0; i < problems.size(); ++i) {
    const std::string text = absl::StrCat("# Task: ", tasks[i], "\n", problems[i][1], "\n");
    for (int64_t window = 0; (window * context) + 1 < text.size(); ++window) {
      exercises.of(splits[i]).push_back(
          {text.substr(window * context, context + 1), std::min(window, kRounds - 1)});
    }
  }
  return OpenExercises(std::move(exercises), {.context = framing.context(), .rounds = kRounds});
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenNextActions(const Arrays& records,
                                                         const Framing& framing,
                                                         uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const StringTable steps, ReadStringTable(records, "steps", 4));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> claims, ClaimsOf(steps));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<Split> splits,
                            SplitByKey(claims, framing, split_seed, "claims"));
  Exercises exercises;
  std::string text;
  int64_t round = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::vector<std::string>& step = steps[i];
    if (!step[kClaim].empty()) {
      text = absl::StrCat("Q: ", step[kClaim], "\n");
      round = 0;
    }
    absl::StrAppend(&text, "Think: ", step[kThought], "\nAct: ");
    text.erase(0, std::max<int64_t>(0, std::ssize(text) - framing.context() - 1));
    exercises.of(splits[i]).push_back(
        {text, std::min(round++, kRounds - 1), KindOf(step[kAction])});
    absl::StrAppend(&text, step[kAction],
                    "\nObs: ", step[kObservation].substr(0, framing.passage_length()), "\n");
  }
  return OpenExercises(std::move(exercises), {.context = framing.context(), .rounds = kRounds},
                       {kActions.begin(), kActions.end()});
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenClaims(const Arrays& records, const Framing& framing,
                                                    uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const StringTable steps, ReadStringTable(records, "steps", 4));
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<std::string> claims, ClaimsOf(steps));
  std::vector<Search> searches;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string& found = steps[i][kObservation];
    if (kActions[KindOf(steps[i][kAction])] != "search" || found.empty() ||
        found.starts_with("Could not find") || found.starts_with("Invalid action")) {
      continue;
    }
    searches.push_back({claims[i], absl::StrCat("\n", claims[i], "\n"), {found}});
  }
  return OpenSearches(std::move(searches), framing, /*offered=*/0, split_seed);
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenCalls(const Arrays& records, const Framing& framing,
                                                   int64_t offered, uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const StringTable calls, ReadStringTable(records, "calls", 3));
  std::vector<Search> searches;
  for (const auto& call : calls) {
    // A long request must leave room for its call.
    const std::string request = call[0].substr(0, framing.context() * 2 / 3);
    searches.push_back(
        {call[0], absl::StrCat("\n", request, "\n", call[1], "\n"), absl::StrSplit(call[2], '\n')});
  }
  return OpenSearches(std::move(searches), framing, offered, split_seed);
}

}  // namespace verbatim

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/registry.h"
#include "data/agents/generated_agent_tasks.pb.h"
#include "data/agents/tasks.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

using Config = GeneratedAgentTasks;

constexpr int64_t kOffered = 3;

// Three syllables, such as "kalomi".
std::string NameOf(uint64_t item) {
  constexpr std::string_view kSyllables = "kalominuresotive";
  const numerics::RandomStream stream({.purpose = numerics::Purpose::kGeneratedData, .item = item});
  std::string name;
  for (int i = 0; i < 3; ++i) name += kSyllables.substr(2 * stream.Below(i, 8), 2);
  return name;
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const Config& config = data.GetExtension(generated_agent_tasks);
  StringTable rows;
  for (int item = 0; item < config.items(); ++item) {
    const std::string name = NameOf(item);
    if (config.task() == Config::CODE) {
      rows.push_back({"get " + name, absl::StrCat("def f(x):\n  return x.", name)});
    } else if (config.task() == Config::FUNCTION_CALL) {
      rows.push_back({"run " + name, name + "()", name + ": runs"});
    } else {
      rows.push_back({name + " is old", "find it", "Search[" + name + "]", name + " was"});
      if (item % 3 == 0) rows.push_back({"", "more", "Lookup[old]", "none"});
      rows.push_back({"", "it is so", "Finish[yes]", "done"});
    }
  }
  if (config.task() == Config::CODE) return ProblemRecords(rows);
  return config.task() == Config::FUNCTION_CALL ? CallRecords(rows) : TraceRecords(rows);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const Config& config = data.GetExtension(generated_agent_tasks);
  switch (config.task()) {
    case Config::NEXT_ACTION:
      return OpenNextActions(records, config.framing(), split_seed);
    case Config::RETRIEVAL:
      return OpenClaims(records, config.framing(), split_seed);
    case Config::FUNCTION_CALL:
      return OpenCalls(records, config.framing(), kOffered, split_seed);
    case Config::CODE:
      break;
  }
  return OpenSolutions(records, config.framing(), split_seed);
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_agent_tasks", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim

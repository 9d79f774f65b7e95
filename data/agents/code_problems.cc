// The reader of programming problems.
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/registry.h"
#include "base/status.h"
#include "data/agents/code_problems.pb.h"
#include "data/agents/json_lines.h"
#include "data/agents/tasks.h"

namespace verbatim {
namespace {

absl::StatusOr<Arrays> Decode(const Data& /*data*/, std::span<const SourceBytes> files) {
  StringTable problems;
  for (const SourceBytes& file : files) {
    VERBATIM_RETURN_IF_ERROR(ForEachObject(file, [&](const JsonValue& problem) -> absl::Status {
      VERBATIM_ASSIGN_OR_RETURN(const std::string task, TextAt(problem, "text"));
      VERBATIM_ASSIGN_OR_RETURN(const std::string code, TextAt(problem, "code"));
      problems.push_back({task, code});
      return absl::OkStatus();
    }));
  }
  return ProblemRecords(problems);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  return OpenSolutions(records, data.GetExtension(code_problems).framing(), split_seed);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.code_problems", {Decode, Open});

}  // namespace
}  // namespace verbatim

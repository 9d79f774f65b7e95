// The reader of function-calling cases. Its records are ordered by the cases' ids.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/agents/function_calls.pb.h"
#include "data/agents/json_lines.h"
#include "data/agents/tasks.h"
#include "data/formats/text_lines.h"

namespace verbatim {
namespace {

std::string Spelled(const JsonValue& value);

// Each key holds a list of the values that would be right, and "" if it may be left out. Protobuf
// keeps no order, so the keys are sorted.
std::string Arguments(const JsonValue& object) {
  std::map<std::string, std::string> arguments;
  for (const auto& [name, choices] : object.struct_value().fields()) {
    const JsonValue& first = choices.has_list_value() ? FirstItem(choices) : choices;
    if (!first.has_string_value() || !first.string_value().empty())
      arguments[name] = Spelled(first);
  }
  return absl::StrJoin(arguments, ", ", absl::PairFormatter("="));
}

std::string Spelled(const JsonValue& value) {
  if (value.has_string_value()) return absl::StrCat("\"", value.string_value(), "\"");
  if (value.has_bool_value()) return value.bool_value() ? "True" : "False";
  if (value.has_struct_value()) return absl::StrCat("dict(", Arguments(value), ")");
  if (value.has_number_value()) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), &digits.back(), value.number_value()).ptr};
  }
  if (!value.has_list_value()) return "None";
  std::vector<std::string> items;
  for (const JsonValue& item : value.list_value().values()) items.push_back(Spelled(item));
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

struct Case {
  std::string file;
  std::string request;
  std::vector<std::string> functions;  // Each is "NAME: DESCRIPTION".
  std::string called;
  std::string arguments;
};

absl::Status ReadQuestion(const JsonValue& json, Case& entry) {
  if (!entry.functions.empty()) return BadInput("this id has a question already; remove one");
  const auto& messages = FirstItem(ValueAt(json, "question")).list_value().values();
  if (messages.empty()) return BadInput("the object needs \"question\" or \"ground_truth\"");
  VERBATIM_ASSIGN_OR_RETURN(entry.request, TextAt(*messages.rbegin(), "content"));
  for (const JsonValue& function : ValueAt(json, "function").list_value().values()) {
    VERBATIM_ASSIGN_OR_RETURN(const std::string name, TextAt(function, "name"));
    VERBATIM_ASSIGN_OR_RETURN(const std::string about, TextAt(function, "description"));
    entry.functions.push_back(absl::StrReplaceAll(absl::StrCat(name, ": ", about), {{"\n", " "}}));
  }
  return entry.functions.empty() ? BadInput("\"function\" offers none") : absl::OkStatus();
}

absl::Status ReadAnswer(const JsonValue& calls, Case& entry) {
  if (!entry.called.empty()) return BadInput("this id has an answer already; remove one");
  const auto& call = FirstItem(calls).struct_value().fields();
  if (calls.list_value().values_size() != 1 || call.size() != 1) {
    return BadInput("\"ground_truth\" must hold exactly one call");
  }
  entry.called = AsAscii(call.begin()->first);
  entry.arguments = AsAscii(Arguments(call.begin()->second));
  return absl::OkStatus();
}

absl::StatusOr<Arrays> Decode(const Data& /*data*/, std::span<const SourceBytes> files) {
  std::map<std::string, Case> cases;
  for (const SourceBytes& file : files) {
    VERBATIM_RETURN_IF_ERROR(ForEachObject(file, [&](const JsonValue& json) -> absl::Status {
      VERBATIM_ASSIGN_OR_RETURN(const std::string id, TextAt(json, "id"));
      cases[id].file = file.name;
      const JsonValue& calls = ValueAt(json, "ground_truth");
      return calls.has_list_value() ? ReadAnswer(calls, cases[id]) : ReadQuestion(json, cases[id]);
    }));
  }
  StringTable rows;
  for (auto& [id, entry] : cases) {
    if (entry.functions.empty() || entry.called.empty()) {
      return BadInput(entry.file, ": the case ", id, " has no ",
                      entry.called.empty() ? "answer" : "question", "; add the file that holds it");
    }
    const auto right = std::ranges::find_if(entry.functions, [&](const std::string& function) {
      return function.starts_with(entry.called + ": ");
    });
    if (right == entry.functions.end()) {
      return BadInput(entry.file, ": the case ", id, " calls ", entry.called,
                      ", which its question does not offer");
    }
    std::rotate(entry.functions.begin(), right, right + 1);
    rows.push_back({entry.request, absl::StrCat(entry.called, "(", entry.arguments, ")"),
                    absl::StrJoin(entry.functions, "\n")});
  }
  return CallRecords(rows);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const FunctionCalls& config = data.GetExtension(function_calls);
  return OpenCalls(records, config.framing(), config.offered(), split_seed);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.function_calls", {Decode, Open});

}  // namespace
}  // namespace verbatim

// The command line. Abseil's flags can be neither repeated nor tied to a command, and they exit
// with the wrong status, so the flags are a table here.
#ifndef VERBATIM_PIPELINE_CLI_ARGUMENTS_H_
#define VERBATIM_PIPELINE_CLI_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace verbatim {

struct Flag {
  std::string_view name;
  std::string_view value;  // What help calls it; empty for a switch.
  std::string_view help;
};

struct Unit {
  std::string_view name;
  double size;
};

// Null if no command has it. `command` matters where one gives the name a meaning of its own.
const Flag* FindFlag(std::string_view name, std::string_view command = "");

// Every error is InvalidArgument and says what is allowed.
class Arguments {
 public:
  // Flags may stand anywhere, as --name VALUE or --name=VALUE. After "--" all is a word.
  explicit Arguments(std::span<const std::string> arguments);

  // Refuses a flag not in `allowed`, a missing or needless value, and a repeat of a flag whose help
  // does not end with "; repeatable".
  absl::Status Check(const std::vector<std::string_view>& allowed) const;

  bool Has(std::string_view flag) const;
  std::vector<std::string> All(std::string_view flag) const;
  std::string Text(std::string_view flag, std::string_view otherwise = "") const;
  absl::StatusOr<uint64_t> Count(std::string_view flag, uint64_t otherwise, uint64_t least,
                                 uint64_t most) const;
  // Positive ones between commas; empty if the flag is absent.
  absl::StatusOr<std::vector<int>> Counts(std::string_view flag, int most) const;
  absl::StatusOr<double> Number(std::string_view flag, double otherwise, double least,
                                double most) const;
  // A positive number with one of the units, or with none for the first, whose size is 1.
  absl::StatusOr<std::optional<double>> Amount(std::string_view flag,
                                               std::span<const Unit> units) const;
  // A number of steps, at least 1; 0 if the flag is absent.
  absl::StatusOr<int64_t> Steps(std::string_view flag) const;
  // Such as 500M, 2GB or 1.5GiB, all in powers of 1024.
  absl::StatusOr<uint64_t> Bytes(std::string_view flag, uint64_t otherwise) const;

  // What is no flag: the command and its arguments.
  std::vector<std::string>& words() { return words_; }
  const std::vector<std::string>& words() const { return words_; }

 private:
  // As Flag::value, but --spec is a switch everywhere except after "init".
  std::string_view ValueOf(std::string_view name) const;

  std::string first_word_;
  std::vector<std::string> words_;
  std::vector<std::pair<std::string, std::optional<std::string>>> flags_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_ARGUMENTS_H_

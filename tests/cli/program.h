// Runs the built program as a user would, in a directory and with a store of the test's own.
#ifndef VERBATIM_TESTS_CLI_PROGRAM_H_
#define VERBATIM_TESTS_CLI_PROGRAM_H_

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"

namespace verbatim {

// Two epochs of six steps, with dropout.
inline constexpr std::string_view kTinySpec = R"(seed: 1
model { [verbatim.gpt] { layers: 1 width: 8 heads: 2 positions: 8 dropout: 0.1 } }
data { [verbatim.generated_text] { context: 8 characters: 500 } }
training { epochs: 2 steps_per_epoch: 6 batch_size: 4 }
optimizer { learning_rate: 0.01 adamw {} }
)";

// Packs the unpacked bundle ./x as run.tar, with sums that fit.
inline const std::string kRepack =
    "(cd x && rm SHA256SUMS && LC_ALL=C ls | xargs sha256sum >../sums && mv ../sums SHA256SUMS"
    " && tar cf ../run.tar VERSION SHA256SUMS *.*)";

struct Finished {
  // The lines of stdout.
  std::vector<std::string> Lines() const;

  int status = -1;  // Negative if a signal killed it.
  std::string out;
  std::string err;
};

// The value of `key` in a JSON object: a string as it is, and anything else as compact JSON.
std::string Field(const std::string& json, const std::string& key);

testing::AssertionResult Has(std::string_view text, std::string_view words);

class ProgramTest : public testing::Test {
 protected:
  // Makes the directory, with kTinySpec as tiny.textproto.
  void SetUp() override;

  // `command` goes through a shell, with `verbatim` on the PATH. The store is ./store.
  static Finished Shell(const std::string& command, int expected_status = 0);
  static pid_t Start(const std::string& command);
  static void AwaitStderr(pid_t process, std::string_view words);
  static Finished Wait(pid_t process);

  static void Write(const std::string& path, std::string_view text);
  // Empty if the file is missing.
  static std::string Read(const std::string& path);
  // Replaces the first `from`, which must be there.
  static std::string Edited(std::string text, std::string_view from, std::string_view to);
};

}  // namespace verbatim

#endif  // VERBATIM_TESTS_CLI_PROGRAM_H_

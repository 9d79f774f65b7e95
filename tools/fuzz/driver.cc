// Feeds a fuzz target its seeds, their prefixes and seeded mutations of them.
//
//   TARGET [--runs=N] [--seed=N]   the same arguments always give the same inputs
//   TARGET FILE...                 replays saved inputs
//
// An input that crashes is saved as crash.bin, among the test's undeclared outputs under Bazel.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/io/file.h"
#include "tools/fuzz/fuzz.h"

// Sanitizers must abort, not exit, for the input to be saved.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() { return "abort_on_error=1"; }
extern "C" const char* __ubsan_default_options() { return "abort_on_error=1"; }
// NOLINTEND(bugprone-reserved-identifier)

namespace verbatim {
namespace {

constexpr size_t kMaxInputBytes = 1 << 20;

// Values at the edges of what parsers count with, in text and in binary.
constexpr auto kTokens = std::to_array<std::string_view>(
    {"0", "-1", "2147483648", "4294967296", "9223372036854775807", "18446744073709551616", "1e999",
     "nan", "\xff\xff\xff\x7f", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "../", "\n", "\"", "{",
     "["});

class Mutator {
 public:
  explicit Mutator(uint64_t seed) : state_(seed) {}

  std::string Next(const std::vector<std::string>& seeds) {
    std::string input = seeds[Below(seeds.size())];
    for (size_t edits = size_t{1} << Below(4); edits > 0; --edits) {
      Edit(input, seeds[Below(seeds.size())]);
      input.resize(std::min(input.size(), kMaxInputBytes));
    }
    return input;
  }

 private:
  // SplitMix64.
  size_t Below(size_t bound) {
    uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return (x ^ (x >> 31)) % bound;
  }

  void Edit(std::string& input, const std::string& other) {
    // Half of the edits fall near the start, where formats keep their lengths.
    const size_t at =
        Below((Below(2) == 0 ? input.size() : std::min<size_t>(input.size(), 64)) + 1);
    const size_t length = 1 + Below(size_t{1} << Below(7));
    const std::string_view token = kTokens[Below(kTokens.size())];
    switch (Below(8)) {
      case 0:
        if (at < input.size()) input[at] = static_cast<char>(input[at] ^ (1 << Below(8)));
        break;
      case 1:
        input.replace(at, 1, 1, static_cast<char>(Below(256)));
        break;
      case 2:
        input.erase(at, length);
        break;
      case 3:
        input.insert(at, token);
        break;
      case 4:
        input.replace(at, token.size(), token);
        break;
      case 5:
        input.insert(at, other, Below(other.size() + 1), length);
        break;
      case 6: {
        const std::string piece = input.substr(at, length);
        std::string repeated;
        for (size_t n = size_t{1} << Below(9); n > 0; --n) repeated += piece;
        input.insert(at, repeated);
        break;
      }
      default:
        input.replace(at, length, length, '\0');
    }
  }

  uint64_t state_;
};

// For the signal handler.
const char* crash_path = nullptr;
std::string_view current_input;

void SaveInput(int signal) {
  const int fd = open(crash_path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (fd >= 0 && write(fd, current_input.data(), current_input.size()) >= 0) {
    constexpr std::string_view kNote = "the input is saved as crash.bin\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kNote.data(), kNote.size());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void Feed(std::string_view input) {
  // A buffer of the exact size lets a sanitizer see a read past its end.
  const std::vector<uint8_t> exact(input.begin(), input.end());
  current_input = input;
  LLVMFuzzerTestOneInput(exact.data(), exact.size());
  current_input = {};
}

int Main(const std::vector<std::string_view>& arguments) {
  uint64_t runs = 1000;
  uint64_t seed = 1;
  bool replayed = false;
  for (std::string_view argument : arguments) {
    if (absl::ConsumePrefix(&argument, "--runs=")) {
      ABSL_QCHECK(absl::SimpleAtoi(argument, &runs)) << "--runs takes a number";
    } else if (absl::ConsumePrefix(&argument, "--seed=")) {
      ABSL_QCHECK(absl::SimpleAtoi(argument, &seed)) << "--seed takes a number";
    } else {
      const auto input = ReadFile(std::string(argument), kMaxInputBytes);
      ABSL_QCHECK_OK(input.status());
      Feed(*input);
      replayed = true;
    }
  }
  if (replayed) return 0;

  const char* outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  static const auto* path = new std::string(absl::StrCat(outputs ? outputs : ".", "/crash.bin"));
  crash_path = path->c_str();
  for (const int signal : {SIGABRT, SIGFPE, SIGILL, SIGTERM}) std::signal(signal, SaveInput);
#ifndef __SANITIZE_ADDRESS__
  std::signal(SIGSEGV, SaveInput);
#endif

  const std::vector<std::string> seeds = FuzzSeeds();
  ABSL_QCHECK(!seeds.empty());
  for (const std::string_view input : seeds) {
    Feed(input);
    for (size_t size = 0; size < input.size(); size += 1 + (size / 256)) {
      Feed(input.substr(0, size));
    }
  }
  Mutator mutator(seed);
  for (uint64_t run = 0; run < runs; ++run) Feed(mutator.Next(seeds));
  std::puts(absl::StrCat(runs, " mutations of ", seeds.size(), " seeds passed").c_str());
  return 0;
}

}  // namespace
}  // namespace verbatim

int main(int argc, char** argv) { return verbatim::Main({argv + 1, argv + argc}); }

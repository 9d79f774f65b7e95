#include "tests/cli/program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"

namespace verbatim {

std::vector<std::string> Finished::Lines() const {
  return absl::StrSplit(out, '\n', absl::SkipEmpty());
}

std::string Field(const std::string& json, const std::string& key) {
  google::protobuf::Struct object;
  if (!google::protobuf::json::JsonStringToMessage(json, &object).ok() ||
      !object.fields().contains(key)) {
    ADD_FAILURE() << "no JSON object with " << key << ": " << json;
    return "";
  }
  const google::protobuf::Value& value = object.fields().at(key);
  if (value.has_string_value()) return value.string_value();
  std::string text;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(value, &text));
  return text;
}

testing::AssertionResult Has(std::string_view text, std::string_view words) {
  const bool found = text.find(words) != std::string_view::npos;
  return testing::AssertionResult(found) << text << (found ? "\nhas " : "\nlacks ") << words;
}

void ProgramTest::SetUp() {
  // The program lies at the root of the runfiles, where the first test starts.
  static const auto* const path =
      new std::string(std::filesystem::current_path().string() + ":/usr/bin:/bin");
  const std::string directory = absl::StrCat(
      testing::TempDir(), "/", testing::UnitTest::GetInstance()->current_test_info()->name());
  std::filesystem::remove_all(directory);
  std::filesystem::create_directories(directory);
  std::filesystem::current_path(directory);
  setenv("PATH", path->c_str(), 1);
  setenv("XDG_CACHE_HOME", (directory + "/cache").c_str(), 1);
  setenv("VERBATIM_STORE", "store", 1);
  setenv("VERBATIM_OFFLINE", "1", 1);
  for (const char* name : {"BUILD_WORKING_DIRECTORY", "BUILD_WORKSPACE_DIRECTORY",
                           "VERBATIM_DATA_DIR", "VERBATIM_REMOTE"}) {
    unsetenv(name);
  }
  Write("tiny.textproto", kTinySpec);
}

Finished ProgramTest::Shell(const std::string& command, int expected_status) {
  Finished finished = Wait(Start(command));
  EXPECT_EQ(finished.status, expected_status) << command << "\n" << finished.out << finished.err;
  return finished;
}

pid_t ProgramTest::Start(const std::string& command) {
  Write("stderr", "");
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  std::string script = "exec >stdout 2>stderr; " + command;
  const std::array<char*, 4> arguments = {shell.data(), flag.data(), script.data(), nullptr};
  pid_t process = 0;
  ABSL_CHECK(posix_spawn(&process, shell.c_str(), nullptr, nullptr, arguments.data(), environ) ==
             0);
  return process;
}

void ProgramTest::AwaitStderr(pid_t process, std::string_view words) {
  while (!Has(Read("stderr"), words)) {
    siginfo_t ended = {};
    waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
    ASSERT_EQ(ended.si_pid, 0) << "it ended without saying " << words << ": " << Read("stderr");
    usleep(2000);
  }
}

Finished ProgramTest::Wait(pid_t process) {
  int status = 0;
  ABSL_CHECK(waitpid(process, &status, 0) == process);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, Read("stdout"), Read("stderr")};
}

void ProgramTest::Write(const std::string& path, std::string_view text) {
  std::ofstream(path) << text;
}

std::string ProgramTest::Read(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string ProgramTest::Edited(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  ABSL_CHECK(at != std::string::npos) << text << "\nlacks " << from;
  return text.replace(at, from.size(), to);
}

}  // namespace verbatim

#include "base/io/processes.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"

namespace verbatim {
namespace {

// Bounds the wait for a signal that came just before poll().
constexpr int kPollMs = 200;

struct Child {
  size_t task = 0;
  pid_t process = 0;
  FileDescriptor pipe;
  std::string answer;
};

[[noreturn]] void BeChild(const Tasks& tasks, size_t task, pid_t parent, int pipe) {
  if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent) _exit(1);
  try {
    const std::string answer = tasks.run(task);
    for (std::string_view rest = answer; !rest.empty();) {
      const ssize_t written = write(pipe, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) _exit(1);
      if (written > 0) rest.remove_prefix(written);
    }
    _exit(0);
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "verbatim: %s\n", error.what());
    _exit(1);
  }
}

absl::StatusOr<Child> Start(const Tasks& tasks, size_t task) {
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return absl::ErrnoToStatus(errno, "cannot open a pipe");
  FileDescriptor reading(ends[0]);
  const FileDescriptor writing(ends[1]);
  const pid_t parent = getpid();
  const pid_t process = fork();
  if (process < 0) return absl::ErrnoToStatus(errno, "cannot start a process");
  if (process == 0) {
    close(reading.get());
    BeChild(tasks, task, parent, writing.get());
  }
  return Child{task, process, std::move(reading), ""};
}

// False once the child has closed its end.
bool ReadSome(Child& child) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(child.pipe.get(), buffer.data(), buffer.size());
  if (count > 0) child.answer.append(buffer.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

absl::StatusOr<std::string> Reap(Child& child) {
  int status = 0;
  while (waitpid(child.process, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return std::move(child.answer);
  return absl::AbortedError(WIFSIGNALED(status)
                                ? absl::StrCat("its process died: ", strsignal(WTERMSIG(status)))
                                : absl::StrCat("its process exited with ", WEXITSTATUS(status)));
}

}  // namespace

void RunInProcesses(const Tasks& tasks) {
  std::vector<Child> children;
  size_t next = 0;
  while (!children.empty() || next < tasks.count) {
    if (tasks.stop()) {
      next = tasks.count;
      for (const Child& child : children) kill(child.process, SIGTERM);
    }
    for (; next < tasks.count && children.size() < tasks.at_once; ++next) {
      absl::StatusOr<Child> child = Start(tasks, next);
      child.ok() ? children.push_back(*std::move(child)) : tasks.done(next, child.status());
    }
    std::vector<pollfd> pipes;
    pipes.reserve(children.size());
    for (const Child& child : children) pipes.push_back({child.pipe.get(), POLLIN, 0});
    if (pipes.empty() || poll(pipes.data(), pipes.size(), kPollMs) <= 0) continue;
    for (size_t i = pipes.size(); i-- > 0;) {
      if (pipes[i].revents == 0 || ReadSome(children[i])) continue;
      tasks.done(children[i].task, Reap(children[i]));
      children.erase(children.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace verbatim

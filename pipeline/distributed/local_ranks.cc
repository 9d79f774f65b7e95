#include "pipeline/distributed/local_ranks.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace verbatim {
namespace {

template <typename... Parts>
PmiServer::Answer Reply(const Parts&... parts) {
  return {PmiServer::Effect::kReply, absl::StrCat("cmd=", parts..., "\n")};
}

constexpr const char* kMarker = "VERBATIM_LOCAL_RANK";

void SetRank(int rank, int socket) {
  setenv("PMI_RANK", absl::StrCat(rank).c_str(), 1);
  setenv("PMI_FD", absl::StrCat(socket).c_str(), 1);
}

// Shared memory alone, whatever a cluster's profile has set for jobs on several hosts.
void SetJob(int size) {
  setenv("PMI_SIZE", absl::StrCat(size).c_str(), 1);
  setenv("MPIR_CVAR_PMI_VERSION", "1", 1);
  setenv("MPIR_CVAR_CH4_NETMOD", "ucx", 1);
  setenv("UCX_TLS", "self,posix", 1);
  for (const char* name : {"UCX_NET_DEVICES", "MPIR_CVAR_NOLOCAL", "PMI_PORT"}) unsetenv(name);
}

absl::Status StartError() {
  return absl::ResourceExhaustedError(
      absl::StrCat("cannot start a worker: ", std::strerror(errno), "; try fewer --workers"));
}

absl::StatusOr<pid_t> Spawn(const std::vector<char*>& argv, int socket) {
  sigset_t blocked;
  sigset_t before;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && fcntl(socket, F_SETFD, 0) == 0) {
      // The same code, even if a build has replaced the file since.
      execv("/proc/self/exe", argv.data());
    }
    _exit(127);
  }
  absl::Status status = child < 0 ? StartError() : absl::OkStatus();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!status.ok()) return status;
  return child;
}

// Reaps the process, and says how it ended.
std::string Reap(pid_t& process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  process = 0;
  if (WIFSIGNALED(status)) return absl::StrCat("was killed by signal ", WTERMSIG(status));
  return absl::StrCat("exited with status ", WEXITSTATUS(status));
}

}  // namespace

PmiServer::PmiServer(std::string job, int size) : job_(std::move(job)), size_(size) {
  // From node 0 on, one node with all the ranks.
  values_["PMI_process_mapping"] = absl::StrCat("(vector,(0,1,", size, "))");
}

PmiServer::Answer PmiServer::Handle(std::string_view line) {
  std::map<std::string_view, std::string_view> words;
  for (const std::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(word, absl::MaxSplits('=', 1));
    words.insert(pair);
  }
  const std::string_view command = words["cmd"];
  if (command == "init") return Reply("response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  if (command == "get_maxes") {
    return Reply("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
  }
  if (command == "get_appnum") return Reply("appnum rc=0 appnum=0");
  if (command == "get_universe_size") return Reply("universe_size rc=0 size=", size_);
  if (command == "get_my_kvsname") return Reply("my_kvsname rc=0 kvsname=", job_);
  if (command == "put") {
    values_[std::string(words["key"])] = words["value"];
    return Reply("put_result rc=0");
  }
  if (command == "get") {
    const auto found = values_.find(words["key"]);
    if (found == values_.end()) return Reply("get_result rc=1 msg=no_such_key");
    return Reply("get_result rc=0 value=", found->second);
  }
  if (command == "barrier_in") {
    if (++at_barrier_ < size_) return {Effect::kWait, ""};
    at_barrier_ = 0;
    return {Effect::kReplyToAll, "cmd=barrier_out rc=0\n"};
  }
  if (command == "finalize") return {Effect::kFinalized, "cmd=finalize_ack rc=0\n"};
  return {command == "abort" ? Effect::kAborted : Effect::kUnknown, ""};
}

absl::StatusOr<LocalRanks*> LocalRanks::Start(int size, std::vector<std::string> argv,
                                              LastWords last_words) {
  std::unique_ptr<LocalRanks> job(new LocalRanks(size, last_words));
  if (absl::Status status = job->StartOthers(std::move(argv)); !status.ok()) {
    job->KillOthers();
    return status;
  }
  std::thread(&LocalRanks::Serve, job.get()).detach();
  return job.release();
}

bool LocalRanks::StartedThisProcess() { return std::getenv(kMarker) != nullptr; }

absl::Status LocalRanks::StartOthers(std::vector<std::string> argv) {
  std::vector<char*> words(argv.size() + 1);
  for (size_t i = 0; i < argv.size(); ++i) words[i] = argv[i].data();
  const int size = static_cast<int>(ranks_.size());
  SetJob(size);
  // Rank 0 comes last, so that its variables stay. MPICH closes its end of the socket.
  for (int rank = size - 1; rank >= 0; --rank) {
    std::array<int, 2> ends = {};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return StartError();
    ranks_[rank].socket = FileDescriptor(ends[0]);
    SetRank(rank, ends[1]);
    if (rank == 0) break;
    const FileDescriptor far_end(ends[1]);
    setenv(kMarker, "1", 1);
    const absl::StatusOr<pid_t> process = Spawn(words, far_end.get());
    unsetenv(kMarker);
    VERBATIM_ASSIGN_OR_RETURN(ranks_[rank].process, process);
  }
  return absl::OkStatus();
}

void LocalRanks::Serve() {
  PmiServer server(absl::StrCat("verbatim_", UniqueName()), static_cast<int>(ranks_.size()));
  std::vector<pollfd> sockets;
  sockets.reserve(ranks_.size());
  for (const Rank& rank : ranks_) sockets.push_back({rank.socket.get(), POLLIN, 0});
  const auto reply = [](const Rank& rank, std::string_view line) {
    // A rank that is gone shows at the next poll.
    send(rank.socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
  };

  while (true) {
    if (poll(sockets.data(), sockets.size(), -1) < 0) continue;
    for (size_t i = 0; i < ranks_.size(); ++i) {
      if (sockets[i].revents == 0) continue;
      Rank& rank = ranks_[i];
      std::array<char, 4096> buffer;
      const ssize_t count = read(sockets[i].fd, buffer.data(), buffer.size());
      if (count <= 0) {
        if (i == 0) return;
        const std::string how = Reap(rank.process);
        if (!rank.finalized) {
          EndJob(absl::StrCat("rank ", i, " ", how,
                              "; the same command resumes from the last checkpoint"));
        }
        sockets[i].fd = -1;
        running_.count_down();
        continue;
      }
      rank.unread.append(buffer.data(), count);
      for (size_t end = 0; (end = rank.unread.find('\n')) != std::string::npos;) {
        const std::string line = rank.unread.substr(0, end);
        rank.unread.erase(0, end + 1);
        using enum PmiServer::Effect;
        const PmiServer::Answer answer = server.Handle(line);
        if (answer.effect == kAborted) EndJob("");
        if (answer.effect == kUnknown) EndJob("MPI made an unknown request: " + line);
        if (answer.effect == kFinalized) rank.finalized = true;
        if (answer.effect == kReplyToAll) {
          for (const Rank& each : ranks_) reply(each, answer.line);
        } else {
          reply(rank, answer.line);
        }
      }
    }
  }
}

void LocalRanks::KillOthers() {
  for (const Rank& rank : ranks_) {
    if (rank.process != 0) kill(rank.process, SIGKILL);
  }
  for (Rank& rank : ranks_) {
    if (rank.process != 0) Reap(rank.process);
  }
}

void LocalRanks::EndJob(std::string_view problem) {
  KillOthers();
  if (!problem.empty()) last_words_(problem);
  // The store is safe through a crash at any moment.
  _exit(1);
}

}  // namespace verbatim

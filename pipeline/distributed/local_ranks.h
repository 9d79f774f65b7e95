// Makes this process rank 0 of an MPI job on one host, and starts the other ranks. MPICH's mpiexec
// cannot serve `--workers`: it listens on a network port, which a run on a laptop should not; its
// ranks have pipes in place of the terminal, so there is no progress bar; and it has to start the
// ranks before rank 0 knows whether the store has the result. Several hosts do use it.
//
// No rank outlives the job. A thread here ends all of them, this process too, as soon as one dies,
// and the kernel ends the others if this one dies.
#ifndef VERBATIM_PIPELINE_DISTRIBUTED_LOCAL_RANKS_H_
#define VERBATIM_PIPELINE_DISTRIBUTED_LOCAL_RANKS_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <latch>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "pipeline/distributed/mpi_group.h"

namespace verbatim {

// The launcher's side of PMI-1, the protocol by which MPICH's ranks find each other as they start:
// a table of keys and values, and a barrier. It speaks lines such as "cmd=get kvsname=K key=A".
class PmiServer {
 public:
  enum class Effect : uint8_t { kReply, kReplyToAll, kWait, kFinalized, kAborted, kUnknown };

  struct Answer {
    Effect effect = Effect::kReply;
    std::string line;  // With its line break.
  };

  // For `size` ranks on this host. No other job on it may have the name `job`.
  PmiServer(std::string job, int size);

  Answer Handle(std::string_view line);

 private:
  std::string job_;
  int size_;
  int at_barrier_ = 0;
  std::map<std::string, std::string, std::less<>> values_;
};

class LocalRanks {
 public:
  // Runs this program `size` - 1 times with `argv`. They start with SIGINT and SIGTERM blocked, so
  // that none comes before its handler. The main thread calls this, and then MpiGroup::Join.
  // The object lives as long as the process, since MPICH takes its leave only during exit().
  static absl::StatusOr<LocalRanks*> Start(int size, std::vector<std::string> argv,
                                           LastWords last_words);

  // Whether this process is one of those others.
  static bool StartedThisProcess();

  // Returns once they have left the group and exited.
  void AwaitOthers() { running_.wait(); }

 private:
  struct Rank {
    FileDescriptor socket;
    pid_t process = 0;  // 0 for this one, and once reaped.
    std::string unread;
    bool finalized = false;
  };

  LocalRanks(int size, LastWords last_words)
      : last_words_(last_words), ranks_(size), running_(size - 1) {}

  absl::Status StartOthers(std::vector<std::string> argv);
  void Serve();
  void KillOthers();
  [[noreturn]] void EndJob(std::string_view problem);

  LastWords last_words_;
  std::vector<Rank> ranks_;
  std::latch running_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DISTRIBUTED_LOCAL_RANKS_H_

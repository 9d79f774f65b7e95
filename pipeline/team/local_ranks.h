// Makes this process rank 0 of an MPI job on one host, and starts the other ranks. Unlike under
// mpiexec, it keeps its terminal, its signals and its exit status, and no network port is opened.
//
// No rank outlives the job. A thread here ends all of them, this process too, as soon as one dies,
// and the kernel ends the others if this one dies.
#ifndef VERBATIM_PIPELINE_TEAM_LOCAL_RANKS_H_
#define VERBATIM_PIPELINE_TEAM_LOCAL_RANKS_H_

#include <sys/types.h>

#include <latch>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "pipeline/team/mpi_group.h"

namespace verbatim {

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

#endif  // VERBATIM_PIPELINE_TEAM_LOCAL_RANKS_H_

// The processes of one command: this one alone, those that --workers starts, or those that mpiexec
// or Slurm has started.
#ifndef VERBATIM_PIPELINE_RUN_WORKERS_H_
#define VERBATIM_PIPELINE_RUN_WORKERS_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/distributed/local_ranks.h"
#include "pipeline/distributed/mpi_group.h"

namespace verbatim {

class Workers {
 public:
  // Local ranks are started with `argv`. `last_words` may be called on any thread.
  Workers(std::vector<std::string> argv, void (*last_words)(std::string_view))
      : argv_(std::move(argv)), last_words_(last_words) {}

  // Joins the job, if a launcher has started this process. It comes before anything that can fail,
  // so that no rank leaves the others waiting. InvalidArgument for a launcher that cannot be
  // joined, unless each of its processes is meant to work `alone`.
  absl::Status JoinLauncher(bool alone);
  // Takes --workers, or 0, and --shares.
  absl::Status Configure(int count, std::vector<int> shares);

  int count() const { return count_; }
  // One for each rank, or none.
  const std::vector<int>& shares() const { return shares_; }
  bool follows() const { return group_ != nullptr && group_->rank() > 0; }
  // Among the ranks on this host.
  int local_rank() const { return local_rank_; }
  // This rank's part of the processors that it may use.
  int ShareOfProcessors() const;

  // Starts the local ranks on the first call.
  absl::StatusOr<ProcessGroup*> Get();

  // Every rank ends with one of these. Abort returns only if there is no job to end.
  void Finish();
  void Abort(std::string_view problem);

 private:
  std::vector<std::string> argv_;
  void (*last_words_)(std::string_view);
  int count_ = 1;
  std::vector<int> shares_;
  int sharing_processors_ = 1;
  int local_rank_ = 0;
  LocalRanks* local_ = nullptr;
  std::unique_ptr<MpiGroup> group_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_WORKERS_H_

// The processes of one command: this one alone, those that --workers starts, or those that mpiexec
// or Slurm has started.
#ifndef VERBATIM_PIPELINE_CLI_WORKERS_H_
#define VERBATIM_PIPELINE_CLI_WORKERS_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/cli/arguments.h"
#include "pipeline/team/local_ranks.h"
#include "pipeline/team/mpi_group.h"

namespace verbatim {

class Workers {
 public:
  explicit Workers(std::vector<std::string> argv) : argv_(std::move(argv)) {}

  // Joins the job, if a launcher has started this process. It comes before anything that can fail,
  // so that no rank leaves the others waiting. InvalidArgument for a launcher that cannot be
  // joined.
  absl::Status JoinLauncher(const Arguments& flags);
  // Reads --workers and --shares.
  absl::Status Configure(const Arguments& flags);

  int count() const { return count_; }
  // One for each rank, or none.
  const std::vector<int>& shares() const { return shares_; }
  bool follows() const { return group_ != nullptr && group_->rank() > 0; }
  // Among the ranks on this host.
  int local_rank() const { return local_rank_; }
  // This rank's part of the processors that it may use.
  int ShareOfProcessors() const;

  // Starts the local ranks on the first call.
  absl::StatusOr<Group*> Get();

  // Every rank ends with one of these. Abort returns only if there is no job to end.
  void Finish();
  void Abort(std::string_view problem);

 private:
  std::vector<std::string> argv_;
  int count_ = 1;
  std::vector<int> shares_;
  int sharing_processors_ = 1;
  int local_rank_ = 0;
  LocalRanks* local_ = nullptr;
  std::unique_ptr<MpiGroup> group_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_WORKERS_H_

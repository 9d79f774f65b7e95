#include "pipeline/run/workers.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "numerics/runtime.h"
#include "pipeline/distributed/shared_memory.h"
#include "pipeline/run/follower.h"

namespace verbatim {
namespace {

constexpr int kMaxWorkers = 1024;

// 1 if the variable holds no number.
int CountIn(const char* variable) {
  const char* text = std::getenv(variable);
  int count = 0;
  return text != nullptr && absl::SimpleAtoi(text, &count) ? count : 1;
}

// A launcher that MPICH cannot talk to would leave each of its processes to do all the work.
absl::Status CheckAlone() {
  if (std::getenv("PMI_SIZE") != nullptr) return absl::OkStatus();
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (CountIn(variable) <= 1) continue;
    return BadInput(variable, " says that ", CountIn(variable),
                    " processes were started, but their launcher does not speak PMI-1, so each "
                    "would train alone; to train together, use srun --mpi=pmi2 or MPICH's "
                    "mpiexec, and if each has a run of its own, add --workers 1");
  }
  return absl::OkStatus();
}

// With a zero byte after it.
std::string HostName() {
  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  return std::string(host.data()) + '\0';
}

// Equal for ranks that compete for the same processors.
std::string Processors() {
  cpu_set_t allowed = {};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  return HostName().append(reinterpret_cast<const char*>(&allowed), sizeof(allowed));
}

}  // namespace

absl::Status Workers::JoinLauncher(bool alone) {
  if (CountIn("PMI_SIZE") <= 1 && std::getenv("PMI_PORT") == nullptr)
    return alone ? absl::OkStatus() : CheckAlone();
  // MPICH's mpiexec says how many it has started on this host.
  if (const int here = CountIn("MPI_LOCALNRANKS"); here > 1 && !LocalRanks::StartedThisProcess()) {
    VERBATIM_RETURN_IF_ERROR(CheckSharedMemoryForRanks(here));
  }
  VERBATIM_ASSIGN_OR_RETURN(group_, MpiGroup::Join(last_words_));
  sharing_processors_ = count_ = group_->size();
  if (LocalRanks::StartedThisProcess()) {
    // Else `ps` and `top` would call it "exe".
    prctl(PR_SET_NAME, "verbatim");
    local_rank_ = group_->rank();
  } else {
    const std::string own = Processors();
    const std::vector<std::string> all = group_->AllGather(own);
    sharing_processors_ = static_cast<int>(std::ranges::count(all, own));
    for (int rank = 0; rank < group_->rank(); ++rank) {
      local_rank_ += all[rank].starts_with(HostName()) ? 1 : 0;
    }
  }
  return absl::OkStatus();
}

absl::Status Workers::Configure(int count, std::vector<int> shares) {
  if (LocalRanks::StartedThisProcess()) return absl::OkStatus();
  shares_ = std::move(shares);
  if (group_ == nullptr) {
    sharing_processors_ = count_ =
        count > 0 ? count : std::clamp<int>(std::ssize(shares_), 1, kMaxWorkers);
  } else if (count > 0) {
    return BadInput("a launcher has already started ", count_, " processes; leave --workers out");
  }
  if (shares_.empty() || std::ssize(shares_) == count_) return absl::OkStatus();
  return BadInput("--shares needs one number for each process, ", count_, " in all, and has ",
                  shares_.size());
}

int Workers::ShareOfProcessors() const {
  return std::max(1, numerics::AvailableProcessors() / sharing_processors_);
}

absl::StatusOr<ProcessGroup*> Workers::Get() {
  if (group_ == nullptr) {
    VERBATIM_RETURN_IF_ERROR(CheckSharedMemoryForRanks(count_));
    VERBATIM_ASSIGN_OR_RETURN(local_, LocalRanks::Start(count_, argv_, last_words_));
    VERBATIM_ASSIGN_OR_RETURN(group_, MpiGroup::Join(last_words_));
  }
  return group_.get();
}

void Workers::Finish() {
  if (group_ != nullptr) {
    if (!follows()) Dismiss(*group_);
    group_->Leave();
    if (local_ != nullptr) local_->AwaitOthers();
  }
}

void Workers::Abort(std::string_view problem) {
  if (group_ != nullptr) group_->Abort(problem);
}

}  // namespace verbatim

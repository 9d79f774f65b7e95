#include "pipeline/cli/workers.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "numerics/runtime.h"
#include "pipeline/cli/console.h"
#include "pipeline/run/follower.h"
#include "pipeline/team/shared_memory.h"

namespace verbatim {
namespace {

constexpr int kMaxWorkers = 1024;
constexpr int kMaxShare = 1'000'000;

// 1 if the variable holds no number.
int CountIn(const char* variable) {
  const char* text = std::getenv(variable);
  int count = 0;
  return text != nullptr && absl::SimpleAtoi(text, &count) ? count : 1;
}

// A launcher that MPICH cannot talk to would leave each of its processes to do all the work.
absl::Status CheckAlone(const Arguments& flags) {
  const bool meant = flags.Text("workers") == "1" || flags.Has("part");
  if (meant || std::getenv("PMI_SIZE") != nullptr) return absl::OkStatus();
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

absl::Status Workers::JoinLauncher(const Arguments& flags) {
  if (CountIn("PMI_SIZE") <= 1 && std::getenv("PMI_PORT") == nullptr) return CheckAlone(flags);
  // MPICH's mpiexec says how many it has started on this host.
  if (const int here = CountIn("MPI_LOCALNRANKS"); here > 1 && !LocalRanks::StartedThisProcess()) {
    VERBATIM_RETURN_IF_ERROR(CheckSharedMemoryForRanks(here));
  }
  VERBATIM_ASSIGN_OR_RETURN(group_, MpiGroup::Join(SayLastWords));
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

absl::Status Workers::Configure(const Arguments& flags) {
  if (LocalRanks::StartedThisProcess()) return absl::OkStatus();
  VERBATIM_ASSIGN_OR_RETURN(shares_, flags.Counts("shares", kMaxShare));
  if (group_ == nullptr) {
    const uint64_t implied = std::clamp<uint64_t>(shares_.size(), 1, kMaxWorkers);
    VERBATIM_ASSIGN_OR_RETURN(const uint64_t count,
                              flags.Count("workers", implied, 1, kMaxWorkers));
    sharing_processors_ = count_ = static_cast<int>(count);
  } else if (flags.Has("workers")) {
    return BadInput("a launcher has already started ", count_, " processes; leave --workers out");
  }
  if (shares_.empty() || std::ssize(shares_) == count_) return absl::OkStatus();
  return BadInput("--shares needs one number for each process, ", count_, " in all, and has ",
                  shares_.size());
}

int Workers::ShareOfProcessors() const {
  return std::max(1, numerics::AvailableProcessors() / sharing_processors_);
}

absl::StatusOr<Group*> Workers::Get() {
  if (group_ == nullptr) {
    VERBATIM_RETURN_IF_ERROR(CheckSharedMemoryForRanks(count_));
    VERBATIM_ASSIGN_OR_RETURN(local_, LocalRanks::Start(count_, argv_, SayLastWords));
    VERBATIM_ASSIGN_OR_RETURN(group_, MpiGroup::Join(SayLastWords));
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

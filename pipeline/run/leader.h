// Rank 0's trainer, kept in step with those of the other ranks, if there are any (orders.h).
#ifndef VERBATIM_PIPELINE_RUN_LEADER_H_
#define VERBATIM_PIPELINE_RUN_LEADER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "pipeline/measure/phase_timer.h"
#include "pipeline/run/orders.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/team/group.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

class Leader {
 public:
  // `group` is null for a run on one process.
  Leader(Group* group, bool profile) : group_(group), profile_(profile), timer_(profile) {}
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  // Releases the others from this run.
  ~Leader();

  // Builds every rank's trainer for the id, code and spec of `run`. Call it first, and once.
  absl::Status Begin(const RunInfo& run, const Dataset& dataset, std::string start_weights);

  Trainer& trainer() { return *trainer_; }
  PhaseTimer& timer() { return timer_; }

  // Gives the others the state and curve that trainer() has restored.
  absl::Status ShareState();

  // Trainer::Step on every rank.
  absl::Status Step(const std::function<void()>& updated);

  bool StopWasAsked() { return group_ != nullptr && group_->StopWasAsked(); }

  // What each rank has measured. DataLoss if one's state does not have the digest `state`.
  absl::StatusOr<std::vector<RankProfile>> Report(std::string_view state);

 private:
  void Tell(Order order, std::string_view more = "");

  Group* group_;
  bool profile_;
  PhaseTimer timer_;
  std::unique_ptr<Trainer> trainer_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_LEADER_H_

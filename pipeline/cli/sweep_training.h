// Training a sweep's points, each in a process of its own.
#ifndef VERBATIM_PIPELINE_CLI_SWEEP_TRAINING_H_
#define VERBATIM_PIPELINE_CLI_SWEEP_TRAINING_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/sweep/sweep.pb.h"

namespace verbatim {

struct SweepTask {
  // Such as "wide, seed 3".
  std::string Name() const;

  const sweep::Setting* setting = nullptr;
  sweep::Point* point = nullptr;
  bool in_part = true;     // Whether --part leaves it to this call.
  int64_t stop_after = 0;  // 0 for the whole run.
};

// One for each point, in order.
absl::StatusOr<std::vector<SweepTask>> SweepTasks(const Arguments& flags, sweep::Results& results);

// Trains those in the part, --jobs at a time. `independent` is as in RunOptions. `done` is called
// as each ends, and returns the words for its line of progress. After an interruption, which gives
// Cancelled, some will not have begun.
absl::Status TrainTasks(
    Invocation& call, const std::vector<SweepTask>& tasks, bool independent,
    const std::function<std::string(const SweepTask&, const sweep::Attempt&)>& done);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_SWEEP_TRAINING_H_

// What measures a job's energy and holds it to a budget (pipeline/energy). It sees no tensor, so it
// cannot change a result, and its code is no part of the cache key.
#ifndef VERBATIM_PIPELINE_RUN_METER_H_
#define VERBATIM_PIPELINE_RUN_METER_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/train/communicator.h"
#include "pipeline/train/phase.h"

namespace verbatim {

// It lives for one segment, and puts back any setting of the machine when it is destroyed. After an
// error, the run may still be recorded and saved.
class Meter {
 public:
  virtual ~Meter() = default;

  // Every rank calls these two together.

  // Before the first step. Returns what should hear of the phases. Either may be null.
  virtual PhaseObserver* Join(Communicator* communicator) = 0;
  // After each epoch and before each checkpoint. On rank 0 it brings the segment's energy up to
  // date.
  virtual void Record() = 0;

  // Rank 0 alone calls these. The counts and the timing of `run` are those of the latest step.

  // After Join. Adds a SegmentEnergy to `run`, which must outlive this.
  virtual absl::Status Begin(RunInfo& run) = 0;
  virtual absl::Status BeforeStep() = 0;
  // Between epochs, even before Join. Sets the run's budget_stop if the next would cost too much.
  virtual absl::Status CheckBudget(RunInfo& run) = 0;
};

using MeterFactory = std::function<std::unique_ptr<Meter>()>;

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_METER_H_

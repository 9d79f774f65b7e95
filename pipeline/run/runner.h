// Takes an experiment to its result with the least work: a finished run is a hit that opens no data
// and builds no model, and an unfinished one resumes. Of several processes on one run, one computes
// and the others wait; if it dies, one of them takes over.
#ifndef VERBATIM_PIPELINE_RUN_RUNNER_H_
#define VERBATIM_PIPELINE_RUN_RUNNER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pipeline/distributed/process_group.h"
#include "pipeline/fetch/sources.h"
#include "pipeline/run/code_key.h"
#include "pipeline/run/device.h"
#include "pipeline/run/meter.h"
#include "pipeline/run/profile.pb.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/run/stored_runs.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/store/store.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

// The step just taken, which is the last record of the trainer's curve.
struct StepTimes {
  double step_ms = 0;  // Without validation.
  double validation_ms = 0;
  double epoch_seconds = 0;  // Of its epoch so far, over all segments.
};

// None of these can change the result, but for the device of a NATIVE run. Any function or pointer
// may be null.
struct RunOptions {
  using OnStart = std::function<absl::Status(const Trainer&)>;
  using OnStep = std::function<absl::Status(const Trainer&, const StepTimes&)>;

  FetchOptions fetch;
  Device device;

  // Checkpoint and return once this many steps are done, counted from the start of the run. A run
  // that is already further, or finished, is returned as it is.
  std::optional<int64_t> stop_after;
  // In steps. 0 spaces checkpoints by time, so that they cost about 1% of the run.
  int64_t checkpoint_every = 0;
  // Also checkpoint at the multiples of this step, and keep those. 0 means none.
  int64_t keep_every = 0;
  // Train from step 0 whatever the store holds.
  bool rerun = false;
  // For `verify`: use no result and no checkpoint but those of an earlier independent attempt, and
  // of those only one before `stop_after`. They are dropped when the attempt finishes or `on_step`
  // ends it. The steps before a resume are in the curve that `on_start` sees. A finished attempt is
  // stored as an ordinary run if there is none yet.
  bool independent = false;
  // If not empty, a remote cache that offers another result of a PORTABLE id is lying.
  std::string pinned_result;

  // Once set (a signal handler may do it), the run checkpoints and returns with `interrupted`, or
  // gives Cancelled if it was still waiting or downloading. It also stands in for fetch.stop.
  const std::atomic<bool>* stop = nullptr;

  // The processes that compute together, of which this is rank 0. With more than one, `group` gives
  // them, and is called only if there is something to compute. The others are in Follow().
  int workers = 1;
  std::function<absl::StatusOr<ProcessGroup*>()> group;
  // A positive weight for each of them, by which they share out the shards. Empty for equal shares.
  std::vector<int> shares;
  // Called if there is something to compute. A run that its budget stops is saved and returned.
  MeterFactory meter;
  // Besides the time of each phase, measure its memory and keep events.
  bool profile = false;

  // The commit, dirty, toolchain, cpu, threads and isa. The runner adds the rest.
  Provenance provenance;

  // Called once if another process is computing this run.
  std::function<void()> on_wait;
  // Called before the first step, after any resume. An error ends the run and is returned as it is.
  OnStart on_start;
  // Called after every step, before its checkpoint. Errors likewise.
  OnStep on_step;
};

// Puts these before the observers that `options` has.
void AddObservers(RunOptions::OnStart on_start, RunOptions::OnStep on_step, RunOptions& options);

enum class RunOrigin : uint8_t { kComputed, kLocalCache, kRemoteCache };

struct RunOutcome {
  // Its spec is the caller's, resolved, even if the run was stored under another name.
  RunInfo run;
  // With the weights so far if the run is unfinished.
  RunFiles files;

  RunOrigin origin = RunOrigin::kComputed;
  // The rest describes this call alone.
  bool data_from_cache = false;  // True unless it decoded source files or generated data.
  int64_t resumed_from = 0;      // The step of the checkpoint; 0 if none was used.
  int64_t steps_computed = 0;
  double checkpoint_seconds = 0;
  bool interrupted = false;
  std::vector<RankProfile>
      profiles;  // By rank. Empty unless `profile` was set and steps were taken.
  // Other results that this id has had in the store. Any means that a promise is broken: the runner
  // has warned of it, and the caller should fail.
  std::vector<std::string> conflicting_results;
};

// `spec` has been checked; it need not be resolved.
absl::StatusOr<RunOutcome> RunExperiment(const Experiment& spec, Store& store,
                                         const RunOptions& given);

// Whether `code`, from CodeOf, computed `run`, on any hardware.
bool IsOfCode(const RunInfo& run, const std::string& code);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_RUNNER_H_

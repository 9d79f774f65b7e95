// Runs and their checkpoints in the local store. It needs neither LibTorch nor the run's model.
#ifndef VERBATIM_PIPELINE_RUN_STORED_RUNS_H_
#define VERBATIM_PIPELINE_RUN_STORED_RUNS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/store/store.h"

namespace verbatim {

// A run for each id that starts with `id_prefix` and each code that computed it: its result, or
// else its latest checkpoint. Finished runs come first, and among equals the most recent.
absl::StatusOr<std::vector<RunInfo>> FindRuns(Store& store, std::string_view id_prefix);

struct RunFiles {
  std::string metrics_csv;
  std::string weights;  // model.safetensors
};

// For an unfinished run, the metrics so far and no weights.
absl::StatusOr<RunFiles> ReadRunFiles(Store& store, const RunInfo& run);

// The run that has this result hash. NotFound says how to get it.
absl::StatusOr<RunInfo> FindRunOfResult(Store& store, std::string_view result);

// Ascending.
absl::StatusOr<std::vector<int64_t>> CheckpointSteps(Store& store, const RunInfo& run);

// Trainer::State() after `step`, as a safetensors file.
absl::StatusOr<std::string> ReadCheckpoint(Store& store, const RunInfo& run, int64_t step);

absl::Status RemoveCheckpoints(Store& store, const RunInfo& run);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_STORED_RUNS_H_

#ifndef VERBATIM_PIPELINE_RUN_CHECKPOINTER_H_
#define VERBATIM_PIPELINE_RUN_CHECKPOINTER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pipeline/run/run_info.pb.h"
#include "pipeline/run/run_records.h"
#include "pipeline/store/store.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

// Saves and restores the checkpoints of one run, on which the caller has the claim.
class Checkpointer {
 public:
  Checkpointer(Store& store, RunKey key) : store_(store), key_(std::move(key)) {}

  // Restores the latest sound checkpoint up to `last_step`, if any, and removes damaged ones that
  // it meets on the way.
  absl::StatusOr<std::optional<RunInfo>> Restore(Trainer& trainer, int64_t last_step);

  // `run` and `metrics` describe the trainer as it is now. Of the earlier checkpoints, only the
  // latest and the kept ones stay.
  absl::Status Save(const Trainer& trainer, const RunInfo& run, std::string_view metrics,
                    bool keep);

  absl::Status RemoveAll();

 private:
  Store& store_;
  RunKey key_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_CHECKPOINTER_H_

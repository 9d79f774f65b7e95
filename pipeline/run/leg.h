#ifndef VERBATIM_PIPELINE_RUN_LEG_H_
#define VERBATIM_PIPELINE_RUN_LEG_H_

#include "absl/status/status.h"
#include "pipeline/run/run_records.h"
#include "pipeline/run/runner.h"
#include "pipeline/store/store.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

// One process's part of a run: resumes a fresh `trainer` from the checkpoints under `key`, and
// steps it until it is finished or told to stop. The caller has the claim on `key`, and has put the
// format, id, code and spec in outcome.run. This adds the rest of that, except for the result.
absl::Status RunLeg(Trainer& trainer, const RunKey& key, Store& store, const RunOptions& options,
                    RunOutcome& outcome);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_LEG_H_

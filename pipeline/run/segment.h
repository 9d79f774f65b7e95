#ifndef VERBATIM_PIPELINE_RUN_SEGMENT_H_
#define VERBATIM_PIPELINE_RUN_SEGMENT_H_

#include "absl/status/status.h"
#include "pipeline/run/leader.h"
#include "pipeline/run/run_records.h"
#include "pipeline/run/runner.h"
#include "pipeline/store/store.h"

namespace verbatim {

// One job's part of a run: resumes the leader's fresh trainer from the checkpoints under `key`, and
// steps it until it is finished or told to stop. The caller has the claim on `key`, and has put the
// format, id, code and spec in outcome.run. This adds the rest of that, except for the result and
// the weights.
absl::Status RunSegment(Leader& leader, const RunKey& key, Store& store, const RunOptions& options,
                        RunOutcome& outcome);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_SEGMENT_H_

#ifndef VERBATIM_PIPELINE_TENSORBOARD_LOGGED_RUN_H_
#define VERBATIM_PIPELINE_TENSORBOARD_LOGGED_RUN_H_

#include <string>

#include "absl/status/statusor.h"
#include "pipeline/run/runner.h"

namespace verbatim::tensorboard {

// RunExperiment, with each step written into DIRECTORY/NAME-ID as it is taken, and those from a
// checkpoint or the cache at once. With an empty `directory` it writes nothing. `spec` is resolved.
// A write that fails in mid-run is a warning, which costs no training.
absl::StatusOr<RunOutcome> RunAndLog(const std::string& directory, const Experiment& spec,
                                     Store& store, RunOptions options);

}  // namespace verbatim::tensorboard

#endif  // VERBATIM_PIPELINE_TENSORBOARD_LOGGED_RUN_H_

// The runs that a run starts from, on their way into a bundle and out of it.
#ifndef VERBATIM_PIPELINE_CLI_PARENTS_H_
#define VERBATIM_PIPELINE_CLI_PARENTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/bundle/bundle.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"

namespace verbatim {

// As BundleContent::parents, from the recording's bundle or else the store.
absl::StatusOr<std::vector<Experiment>> ParentsOf(Invocation& call, const Recording& recording);

// Trains those that the store needs for the bundle's run. DataLoss if one gives another result than
// its child starts from.
absl::Status MakeParents(Invocation& call, const Bundle& bundle);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_PARENTS_H_

// Whether the weights that `start_from` names suit the data that they will meet.
#ifndef VERBATIM_PIPELINE_RUN_START_FROM_H_
#define VERBATIM_PIPELINE_RUN_START_FROM_H_

#include "absl/status/status.h"
#include "pipeline/fetch/sources.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/store/store.h"

namespace verbatim {

// InvalidArgument in two cases:
//
//   - Weights know a token, a class or a category only by its number, and a tensor that `spec`
//     takes over from its parent would meet another one under that number.
//   - The parent, or a run that it started from, was trained on examples that `spec` holds out.
//     That is checked for each of those runs whose data is at hand.
//
// Without the parent in the store there is nothing to check, and nothing to start from.
absl::Status CheckParent(const Experiment& spec, Store& store, const FetchOptions& fetch);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_START_FROM_H_

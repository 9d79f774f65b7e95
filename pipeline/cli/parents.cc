#include "pipeline/cli/parents.h"

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/progress.h"
#include "pipeline/run/runner.h"
#include "pipeline/run/stored_runs.h"

namespace verbatim {

absl::StatusOr<std::vector<Experiment>> ParentsOf(Invocation& call, const Recording& recording) {
  std::vector<Experiment> parents;
  if (recording.bundle) parents = recording.bundle->parents();
  while (parents.size() <= kMaxBundleParents) {
    const Experiment& child = parents.empty() ? recording.run.spec() : parents.back();
    if (!child.has_start_from()) break;
    VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
    const absl::StatusOr<RunInfo> parent = FindRunOfResult(*store, child.start_from().result());
    if (!parent.ok()) return WithContext(parent.status(), "start_from");
    parents.push_back(parent->spec());
  }
  return parents;
}

absl::Status MakeParents(Invocation& call, const Bundle& bundle) {
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  const std::vector<Experiment>& parents = bundle.parents();
  const auto result_of = [&](size_t i) -> const std::string& {
    return (i == 0 ? bundle.run().spec() : parents[i - 1]).start_from().result();
  };
  size_t missing = 0;
  while (missing < parents.size() && !FindRunOfResult(*store, result_of(missing)).ok()) ++missing;
  while (missing-- > 0) {
    const Experiment& parent = parents[missing];
    Say(absl::StrCat("Training ", parent.name(), " first, for start_from."));
    Progress progress(parent.name(), 0, 0);
    VERBATIM_ASSIGN_OR_RETURN(RunOptions options, call.BeginTraining());
    options.independent = true;
    progress.Watch(options);
    VERBATIM_ASSIGN_OR_RETURN(const RunOutcome outcome, RunExperiment(parent, *store, options));
    VERBATIM_RETURN_IF_ERROR(CheckOutcome(outcome));
    if (outcome.run.result() == result_of(missing)) continue;
    return absl::DataLossError(absl::StrCat("NOT REPRODUCED: the bundle's parent ", missing + 1,
                                            " gives the result ", outcome.run.result(), ", not ",
                                            result_of(missing)));
  }
  return absl::OkStatus();
}

}  // namespace verbatim

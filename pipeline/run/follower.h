// What the ranks above 0 do (orders.h). They use their store for data alone, and print nothing.
#ifndef VERBATIM_PIPELINE_RUN_FOLLOWER_H_
#define VERBATIM_PIPELINE_RUN_FOLLOWER_H_

#include <functional>
#include <string_view>

#include "absl/status/statusor.h"
#include "pipeline/distributed/process_group.h"
#include "pipeline/fetch/sources.h"
#include "pipeline/run/device.h"
#include "pipeline/run/meter.h"
#include "pipeline/spec/experiment.pb.h"
#include "pipeline/store/store.h"

namespace verbatim {

// This rank's own idea of a run. It refuses unless the id and the code are rank 0's.
struct Assignment {
  Experiment spec;  // Resolved.
  Store* store = nullptr;
  Device device;
  // Once fetch.stop is set, this rank asks rank 0 to checkpoint and stop.
  FetchOptions fetch;
  // Needed if rank 0 has one.
  MeterFactory meter;
};

// Gets rank 0's id and spec. Its error goes to rank 0.
using Assign =
    std::function<absl::StatusOr<Assignment>(std::string_view id, const Experiment& spec)>;

// Takes part in each run that rank 0 starts, until that calls Dismiss.
void Follow(ProcessGroup& group, const Assign& assign);

void Dismiss(ProcessGroup& group);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_RUN_FOLLOWER_H_

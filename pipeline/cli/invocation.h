// One call of the program: its flags and environment, as the pipeline's options.
#ifndef VERBATIM_PIPELINE_CLI_INVOCATION_H_
#define VERBATIM_PIPELINE_CLI_INVOCATION_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/cli/arguments.h"
#include "pipeline/device/device.h"
#include "pipeline/fetch/sources.h"
#include "pipeline/run/runner.h"
#include "pipeline/store/store.h"

namespace verbatim {

class Workers;

// Empty if it is not set.
std::string Environment(const char* name);

class Invocation {
 public:
  // `arguments` have been checked. Sets the threads and the instruction set, and finds the device.
  // Without `workers`, runs train on this process alone.
  static absl::StatusOr<Invocation> Create(Arguments arguments, Workers* workers = nullptr);

  const Arguments& arguments() const { return arguments_; }
  const FetchOptions& fetch() const { return fetch_; }
  const Device& device() const { return device_; }

  // Those of --set and --epochs.
  std::vector<std::string> Overrides() const;

  // Opened on first use, since some commands need none.
  absl::StatusOr<Store*> OpenStore();

  // From here on, Ctrl-C, SIGTERM and a closed pipe ask the run to checkpoint and stop.
  absl::StatusOr<RunOptions> BeginTraining() const;

 private:
  Invocation(Arguments arguments, Workers* workers)
      : arguments_(std::move(arguments)), workers_(workers) {}

  Arguments arguments_;
  Workers* workers_;
  FetchOptions fetch_;
  Device device_;
  StoreOptions store_options_;
  std::optional<Store> store_;
};

// BeginTraining does this too.
void CatchStopSignals();
// Whether one of those has come since.
bool StopRequested();

// The error for a run that was interrupted, or whose id has had another result. Else OK.
absl::Status CheckOutcome(const RunOutcome& outcome);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_INVOCATION_H_

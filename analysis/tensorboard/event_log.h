// A run's curve as TensorBoard's event file.
#ifndef VERBATIM_ANALYSIS_TENSORBOARD_EVENT_LOG_H_
#define VERBATIM_ANALYSIS_TENSORBOARD_EVENT_LOG_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "evidence/run.h"
#include "pipeline/train/curve.pb.h"

namespace verbatim::tensorboard {

// A step gives the same values whenever it is computed, so the file only ever grows and holds each
// step once, through any crash, resume or rerun, and with any number of writers.
class EventLog {
 public:
  // `directory` is this run's alone. It is made if need be.
  static absl::StatusOr<EventLog> Open(const std::string& directory);

  // Appends the steps of `curve` that the file lacks. A reader sees them at once.
  absl::Status CatchUp(const Curve& curve);

 private:
  EventLog(std::string path, FileDescriptor file);

  // Reads what others have written, and cuts off a record that a crash has torn.
  absl::Status ReadOn();
  absl::Status Append(const Curve& curve);

  std::string path_;
  FileDescriptor file_;
  int64_t end_ = 0;  // Of the records that are known to be whole.
  int64_t last_step_ = 0;
};

// Run, with each step written into DIRECTORY/NAME-ID as it is taken, and those from a checkpoint or
// the cache at once. With an empty `directory` it writes nothing. A write that fails in mid-run is
// a warning, which costs no training.
absl::StatusOr<CheckedRun> RunAndLog(Context& context, const NamedExperiment& experiment,
                                     RunOptions options, const std::string& directory);

}  // namespace verbatim::tensorboard

#endif  // VERBATIM_ANALYSIS_TENSORBOARD_EVENT_LOG_H_

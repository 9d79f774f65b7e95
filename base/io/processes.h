// Tasks in processes of their own, so that several train at once and one's crash spares the rest.
#ifndef VERBATIM_BASE_IO_PROCESSES_H_
#define VERBATIM_BASE_IO_PROCESSES_H_

#include <cstddef>
#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace verbatim {

struct Tasks {
  size_t count = 0;
  size_t at_once = 1;
  // Called in a forked child, which ends when it returns.
  std::function<std::string(size_t task)> run;
  // Called here with what `run` returned, or with how the child died.
  std::function<void(size_t task, const absl::StatusOr<std::string>& answer)> done;
  // Once it is true, the children get SIGTERM and no more are started.
  std::function<bool()> stop;
};

// The caller has one thread. Should it die, the children get SIGTERM.
void RunInProcesses(const Tasks& tasks);

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_PROCESSES_H_

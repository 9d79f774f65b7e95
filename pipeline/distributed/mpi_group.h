// A ProcessGroup on MPI. It uses point-to-point messages of bytes, so MPI does no arithmetic, and
// only calls that do not block, so a waiting rank leaves its core to the others.
#ifndef VERBATIM_PIPELINE_DISTRIBUTED_MPI_GROUP_H_
#define VERBATIM_PIPELINE_DISTRIBUTED_MPI_GROUP_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "pipeline/distributed/process_group.h"

namespace verbatim {

// Tells the user why the job is about to end. Any thread may call it.
using LastWords = void (*)(std::string_view problem);

class MpiGroup : public ProcessGroup {
 public:
  // Initialises MPI, which a process can do once, and waits for all ranks to do so.
  static absl::StatusOr<std::unique_ptr<MpiGroup>> Join(LastWords last_words);

  // Every rank ends with this call. If one exits without it, the launcher ends the others.
  virtual void Leave() = 0;
  // Ends every rank with the exit status 1.
  [[noreturn]] virtual void Abort(std::string_view problem) = 0;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DISTRIBUTED_MPI_GROUP_H_

// The processes of a job, as the runner sees them: a Communicator that can also stop and fail.
#ifndef VERBATIM_PIPELINE_DISTRIBUTED_PROCESS_GROUP_H_
#define VERBATIM_PIPELINE_DISTRIBUTED_PROCESS_GROUP_H_

#include <string_view>

#include "pipeline/train/communicator.h"

namespace verbatim {

class ProcessGroup : public Communicator {
 public:
  // Another rank asks rank 0 to stop, whatever messages are under way. Rank 0 sees it soon after.
  virtual void AskToStop() = 0;
  virtual bool StopWasAsked() = 0;

  // For a rank that gives up in the middle of an exchange. It returns if all the others do so too
  // within seconds, and then the group is fit for new work. Otherwise some of them are waiting for
  // this one, so it ends the whole job with `problem`.
  virtual void FailTogether(std::string_view problem) = 0;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DISTRIBUTED_PROCESS_GROUP_H_

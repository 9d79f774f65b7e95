// OpenMP and MPI keep files in /dev/shm. Where it is full they die of SIGBUS, and the files
// outlive a process that is killed or ends without exit().
#ifndef VERBATIM_PIPELINE_DISTRIBUTED_SHARED_MEMORY_H_
#define VERBATIM_PIPELINE_DISTRIBUTED_SHARED_MEMORY_H_

#include "absl/status/status.h"

namespace verbatim {

// Whether /dev/shm has room for so many ranks on this host to join a job.
absl::Status CheckSharedMemoryForRanks(int ranks);

// Removes MPICH's files that this process has mapped; their memory lasts while it is mapped. Every
// rank must have joined.
void RemoveMpiFiles();

// Starts OpenMP, but none of its threads, and removes its file. Each process that computes calls it
// before LibTorch would, and a forked one again.
absl::Status StartOpenMp();

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_DISTRIBUTED_SHARED_MEMORY_H_

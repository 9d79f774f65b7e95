// MPICH, loaded on demand: a run on one process should not pay for it or for its network libraries.
#ifndef VERBATIM_PIPELINE_TEAM_MPI_LIBRARY_H_
#define VERBATIM_PIPELINE_TEAM_MPI_LIBRARY_H_

#include <mpi.h>

#include "absl/status/statusor.h"

namespace verbatim {

// An error in any of these ends the job, so their return values say nothing.
struct MpiLibrary {
  static absl::StatusOr<MpiLibrary> Load();

  decltype(&MPI_Init_thread) init_thread = nullptr;
  decltype(&MPI_Finalize) finalize = nullptr;
  decltype(&MPI_Abort) abort = nullptr;
  decltype(&MPI_Comm_rank) comm_rank = nullptr;
  decltype(&MPI_Comm_size) comm_size = nullptr;
  decltype(&MPI_Isend) isend = nullptr;
  decltype(&MPI_Irecv) irecv = nullptr;
  decltype(&MPI_Iprobe) iprobe = nullptr;
  decltype(&MPI_Ibarrier) ibarrier = nullptr;
  decltype(&MPI_Test) test = nullptr;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TEAM_MPI_LIBRARY_H_

#include "pipeline/team/mpi_library.h"

#include <dlfcn.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "pipeline/team/symbol.h"

namespace verbatim {

absl::StatusOr<MpiLibrary> MpiLibrary::Load() {
  // The program's RPATH leads to the locked one.
  void* file = dlopen("libmpi.so.12", RTLD_LAZY | RTLD_GLOBAL);
  MpiLibrary mpi;
  if (file != nullptr && FindSymbol(file, "MPI_Init_thread", mpi.init_thread) &&
      FindSymbol(file, "MPI_Finalize", mpi.finalize) && FindSymbol(file, "MPI_Abort", mpi.abort) &&
      FindSymbol(file, "MPI_Comm_rank", mpi.comm_rank) &&
      FindSymbol(file, "MPI_Comm_size", mpi.comm_size) &&
      FindSymbol(file, "MPI_Isend", mpi.isend) && FindSymbol(file, "MPI_Irecv", mpi.irecv) &&
      FindSymbol(file, "MPI_Iprobe", mpi.iprobe) &&
      FindSymbol(file, "MPI_Ibarrier", mpi.ibarrier) && FindSymbol(file, "MPI_Test", mpi.test)) {
    return mpi;
  }
  return absl::FailedPreconditionError(absl::StrCat("several processes need MPICH: ", dlerror(),
                                                    "; build or unpack the program again"));
}

}  // namespace verbatim

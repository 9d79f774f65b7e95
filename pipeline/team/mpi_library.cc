#include "pipeline/team/mpi_library.h"

#include <dlfcn.h>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

template <typename Function>
bool Find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace

absl::StatusOr<MpiLibrary> MpiLibrary::Load() {
  // The program's RPATH leads to the locked one.
  void* file = dlopen("libmpi.so.12", RTLD_LAZY | RTLD_GLOBAL);
  MpiLibrary mpi;
  if (file != nullptr && Find(file, "MPI_Init_thread", mpi.init_thread) &&
      Find(file, "MPI_Finalize", mpi.finalize) && Find(file, "MPI_Abort", mpi.abort) &&
      Find(file, "MPI_Comm_rank", mpi.comm_rank) && Find(file, "MPI_Comm_size", mpi.comm_size) &&
      Find(file, "MPI_Isend", mpi.isend) && Find(file, "MPI_Irecv", mpi.irecv) &&
      Find(file, "MPI_Iprobe", mpi.iprobe) && Find(file, "MPI_Ibarrier", mpi.ibarrier) &&
      Find(file, "MPI_Test", mpi.test)) {
    return mpi;
  }
  return absl::FailedPreconditionError(absl::StrCat("several processes need MPICH: ", dlerror(),
                                                    "; build or unpack the program again"));
}

}  // namespace verbatim

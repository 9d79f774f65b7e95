#include "pipeline/distributed/shared_memory.h"

#include <dlfcn.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/symbol.h"

namespace verbatim {
namespace {

// The locked MPICH and UCX take 5,270 KiB for each of 2, 4 or 8 ranks. And UCX wants to see 16 MiB
// free before the last rank takes its 4.
constexpr uint64_t kKibPerRank = 5'400;
constexpr uint64_t kKibToSpare = 12'288;
constexpr uint64_t kKibForOpenMp = 4;

absl::Status CheckRoom(uint64_t kib, std::string_view who, std::string_view other_remedy) {
  struct statvfs room = {};
  // A size of 0 means that it has no limit.
  if (statvfs("/dev/shm", &room) != 0 || room.f_blocks == 0) return absl::OkStatus();
  const uint64_t free_kib = room.f_bavail * room.f_frsize / 1024;
  if (free_kib >= kib) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("/dev/shm has ", free_kib, " KiB free, but ", who, " ", kib,
                   "; free or enlarge it (in Docker, with --shm-size)", other_remedy));
}

}  // namespace

absl::Status CheckSharedMemoryForRanks(int ranks) {
  return CheckRoom((ranks * kKibPerRank) + kKibToSpare, absl::StrCat(ranks, " processes need"),
                   ", or use fewer");
}

void RemoveMpiFiles() {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    const size_t path = line.find("/dev/shm/mpich_shm_");
    if (path != std::string::npos) unlink(line.substr(path).c_str());
  }
}

absl::Status StartOpenMp() {
  if (absl::Status room = CheckRoom(kKibForOpenMp, "OpenMP needs", ""); !room.ok()) return room;
  int (*max_threads)() = nullptr;
  if (FindSymbol(RTLD_DEFAULT, "omp_get_max_threads", max_threads)) max_threads();
  // It serves only to notice a second copy of the library in this process.
  unlink(absl::StrCat("/dev/shm/__KMP_REGISTERED_LIB_", getpid(), "_", getuid()).c_str());
  return absl::OkStatus();
}

}  // namespace verbatim

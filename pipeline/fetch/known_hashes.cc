#include "pipeline/fetch/known_hashes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/sha256.h"
#include "base/status.h"

namespace verbatim {
namespace {

// Less is quickly read. Opening a file costs as much as a few pages.
constexpr uint64_t kLeastBytes = 256 << 20;
constexpr uint64_t kBytesToOpen = 16 << 10;
// A file system's clock may be this coarse, so a write that soon after another may not show.
constexpr int kSettledSeconds = 2;
// Not tmpfs, where a write through a mapping sets no time, nor those that have no change time of
// their own, such as FAT, SquashFS and many of FUSE.
constexpr auto kKeepChangeTimes = std::to_array<uint32_t>({
    0x0000EF53,  // ext4
    0x58465342,  // XFS
    0x9123683E,  // Btrfs
    0x2FC12FC1,  // ZFS
    0x794C7630,  // overlayfs
    0x00006969,  // NFS
    0x0BD00BD0,  // Lustre
    0x47504653,  // GPFS
});

struct Look {
  std::string digest;  // Of all that a write would change. Empty if that cannot be relied on.
  uint64_t size = 0;
  std::map<dev_t, std::string> file_of_device;
};

Look LookAt(const std::vector<std::string>& paths) {
  const time_t settled = std::time(nullptr) - kSettledSeconds;
  Sha256Hasher hasher;
  Look look;
  for (const std::string& path : paths) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_ctim.tv_sec >= settled)
      return {};
    look.size += file.st_size;
    look.file_of_device.try_emplace(file.st_dev, path);
    hasher.Update(absl::StrCat(path.size(), " ", path, " ", file.st_dev, " ", file.st_ino, " ",
                               file.st_size, " ", file.st_mtim.tv_sec, ".", file.st_mtim.tv_nsec,
                               " ", file.st_ctim.tv_sec, ".", file.st_ctim.tv_nsec, "\n"));
  }
  if (look.size + (paths.size() * kBytesToOpen) >= kLeastBytes) look.digest = hasher.Finish();
  return look;
}

// Whether any write from now on will set a change time. One through a mapping, as by numpy.memmap,
// does so only if its page is clean, so all pages are made clean.
bool MakeWritesShow(const Look& look) {
  return std::ranges::all_of(look.file_of_device, [](const auto& device) {
    const FileDescriptor fd(open(device.second.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct statfs system{};
    return fstatfs(fd.get(), &system) == 0 &&
           std::ranges::count(kKeepChangeTimes, static_cast<uint32_t>(system.f_type)) > 0 &&
           syncfs(fd.get()) == 0;
  });
}

std::string NoteOf(const Look& look, const std::string& sha256) {
  return absl::StrCat(sha256, "\n", Sha256(look.digest + sha256), "\n");
}

}  // namespace

absl::StatusOr<HashedFiles> RememberedHash(const std::vector<std::string>& paths,
                                           absl::FunctionRef<absl::StatusOr<HashedFiles>()> hash) {
  const Look look = LookAt(paths);
  const absl::StatusOr<std::string> cache = UserCacheDirectory();
  if (look.digest.empty() || !cache.ok()) return hash();
  const std::string directory = *cache + "/hashes-1/";
  const std::string note = ReadFile(directory + look.digest, 1024).value_or("");
  if (const std::string known = note.substr(0, note.find('\n')); note == NoteOf(look, known))
    return HashedFiles{known, look.size, {}};
  if (!MakeWritesShow(look)) return hash();
  VERBATIM_ASSIGN_OR_RETURN(HashedFiles hashed, hash());
  if (LookAt(paths).digest == look.digest && MakeDirectories(directory).ok())
    WriteFile(directory + look.digest, NoteOf(look, hashed.sha256)).IgnoreError();
  return hashed;
}

}  // namespace verbatim

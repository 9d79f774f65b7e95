#include "tests/robustness/faults.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <utility>

namespace verbatim {
namespace {

const std::function<int(Call)>* active_hook = nullptr;

bool Fails(Call call) {
  const int error = active_hook == nullptr ? 0 : (*active_hook)(call);
  if (error != 0) errno = error;
  return error != 0;
}

}  // namespace

ScopedFaults::ScopedFaults(std::function<int(Call)> hook) : hook_(std::move(hook)) {
  active_hook = &hook_;
}

ScopedFaults::~ScopedFaults() { active_hook = nullptr; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" {

ssize_t __real_write(int fd, const void* bytes, size_t size);
int __real_rename(const char* from, const char* to);
int __real_unlink(const char* path);

ssize_t __wrap_write(int fd, const void* bytes, size_t size) {
  if (Fails(Call::kWrite)) return -1;
  const bool first = active_hook != nullptr && lseek(fd, 0, SEEK_CUR) == 0;
  return __real_write(fd, bytes, first ? (size + 1) / 2 : size);
}

int __wrap_fsync(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return -1;
  return Fails(S_ISDIR(status.st_mode) ? Call::kSyncDirectory : Call::kSyncFile) ? -1 : 0;
}

int __wrap_rename(const char* from, const char* to) {
  return Fails(Call::kRename) ? -1 : __real_rename(from, to);
}

int __wrap_unlink(const char* path) { return Fails(Call::kUnlink) ? -1 : __real_unlink(path); }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace verbatim

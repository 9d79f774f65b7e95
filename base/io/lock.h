// Named locks between processes and threads, which the kernel releases when their holder dies.
//
// A name stands for one byte of an empty file, locked with F_OFD_SETLK. So any number of locks need
// one file, and there is nothing to clean up.
#ifndef VERBATIM_BASE_IO_LOCK_H_
#define VERBATIM_BASE_IO_LOCK_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/io/file.h"

namespace verbatim {

enum class LockMode : uint8_t { kShared, kExclusive };

// The locks of one holder. They exclude every other LockSet, and end with this one.
class LockSet {
 public:
  // Creates the file if need be. If it is read-only, only shared locks can be had.
  static absl::StatusOr<LockSet> Open(std::string path);

  // Waits for the lock.
  absl::Status Lock(std::string_view name, LockMode mode);
  // False if another holder is in the way.
  absl::StatusOr<bool> TryLock(std::string_view name, LockMode mode);

 private:
  LockSet(std::string path, FileDescriptor fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  FileDescriptor fd_;
};

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_LOCK_H_

// Bounded reads and atomic, durable writes. Every error names the file and, where there is one, the
// remedy. A file that does not exist gives NotFound.
#ifndef VERBATIM_BASE_IO_FILE_H_
#define VERBATIM_BASE_IO_FILE_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace verbatim {

// Takes a stream of bytes a piece at a time. An error ends the stream.
using ByteSink = std::function<absl::Status(std::string_view)>;

// The whole of a file or pipe. InvalidArgument if it holds more than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path, uint64_t max_bytes);
absl::Status StreamFile(const std::string& path, const ByteSink& sink);

// After a crash `path` holds either its old content or all of the new. Its directory must exist.
absl::Status WriteFile(const std::string& path, std::string_view bytes);
absl::Status WriteFile(const std::string& path, std::span<const std::string_view> pieces);

// Like `mkdir -p`, and durable.
absl::Status MakeDirectories(const std::string& path);
// A file that is already gone is no error.
absl::Status RemoveFile(const std::string& path);

struct FileInfo {
  std::string path;
  uint64_t size = 0;
  int64_t modified_ns = 0;  // Since 1970.
};

absl::StatusOr<FileInfo> StatFile(const std::string& path);
// The names in a directory, sorted.
absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path);
// The regular files at any depth below `directory`, in a fixed order. It follows symbolic links,
// visits no directory twice, and passes over those that it cannot read.
absl::StatusOr<std::vector<FileInfo>> ListFilesBelow(const std::string& directory);

// ${XDG_CACHE_HOME:-~/.cache}/verbatim. InvalidArgument if neither variable is set.
absl::StatusOr<std::string> UserCacheDirectory();

// 32 hexadecimal digits that no other call, in any process, returns.
std::string UniqueName();

// "cannot ACTION PATH: REASON; REMEDY", for an errno value.
absl::Status FileError(int error, std::string_view action, std::string_view path);

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A file that takes its final name only when it is whole. Unless committed, it is removed.
class PendingFile {
 public:
  // `temporary_path` must be new, and on the file system of the final path.
  static absl::StatusOr<PendingFile> Create(std::string temporary_path);
  PendingFile(PendingFile&&) = default;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  absl::Status Append(std::string_view bytes);
  // Syncs the file, renames it to `path` and syncs that directory. Call it once.
  absl::Status Commit(const std::string& path);

 private:
  PendingFile(std::string path, FileDescriptor fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  FileDescriptor fd_;  // Invalid once renamed.
};

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_FILE_H_

#include "base/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/io/file.h"

namespace verbatim {

absl::StatusOr<MappedFile> MapFile(const std::string& path) {
  const FileDescriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!fd.valid() || fstat(fd.get(), &status) != 0) return FileError(errno, "read", path);
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return MappedFile();
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd.get(), 0);
  if (start == MAP_FAILED) return FileError(errno, "map", path);
  return MappedFile{{static_cast<const char*>(start), size},
                    std::shared_ptr<void>(start, [size](void* bytes) { munmap(bytes, size); })};
}

}  // namespace verbatim

#include "base/io/partial_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace verbatim {
namespace {

constexpr std::string_view kSuffix = ".verbatim-partial";

}  // namespace

std::string PartialPath(const std::string& path, std::string_view unique) {
  return absl::StrCat(path.substr(0, path.rfind('/') + 1), ".", unique, kSuffix);
}

bool IsPartialPath(std::string_view path) { return path.ends_with(kSuffix); }

void RemoveAbandonedPartialFiles(const std::string& directory) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; entry != end;
       entry.increment(error)) {
    const std::string path = entry->path();
    if (!IsPartialPath(path)) continue;
    const int fd = open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) continue;
    // A writer locks before its first byte, so an empty file may be one that has just begun.
    if (lseek(fd, 0, SEEK_END) > 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
    close(fd);
  }
}

}  // namespace verbatim

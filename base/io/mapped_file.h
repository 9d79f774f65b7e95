// A file's bytes as memory that all its readers share with the page cache.
#ifndef VERBATIM_BASE_IO_MAPPED_FILE_H_
#define VERBATIM_BASE_IO_MAPPED_FILE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace verbatim {

struct MappedFile {
  std::string_view bytes;             // Aligned to a page.
  std::shared_ptr<const void> owner;  // Keeps `bytes` alive.
  // Whether the file was written in place since, which changes `bytes`.
  std::function<bool()> was_written = [] { return false; };
};

// The file may be removed or renamed over while it is mapped. If it is cut short, or its file
// system loses it, reading `bytes` ends the process with a message and the status 1.
absl::StatusOr<MappedFile> MapFile(const std::string& path);

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_MAPPED_FILE_H_

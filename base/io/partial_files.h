// Where a file lies while it is written outside the store, which has no collector to tidy up after
// a killed process.
//
// A PendingFile with such a path has no name at all until it is whole, so the kernel frees it when
// its writer dies. Where the file system cannot do that, as on NFS, the writer holds a lock on the
// file, and the next one to write in that directory removes every such file that nobody holds.
#ifndef VERBATIM_BASE_IO_PARTIAL_FILES_H_
#define VERBATIM_BASE_IO_PARTIAL_FILES_H_

#include <string>
#include <string_view>

namespace verbatim {

// A hidden path beside `path`. `unique` is a UniqueName().
std::string PartialPath(const std::string& path, std::string_view unique);

bool IsPartialPath(std::string_view path);

// Removes what killed writers have left in the directory, as far as it can.
void RemoveAbandonedPartialFiles(const std::string& directory);

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_PARTIAL_FILES_H_

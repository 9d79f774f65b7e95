// The hashes of large files and folders, remembered so that each command need not read them again.
// That is done only where any write sets a file's change time, which no program can set back.
// Decoding never relies on these, and hashes what it reads.
#ifndef VERBATIM_PIPELINE_FETCH_KNOWN_HASHES_H_
#define VERBATIM_PIPELINE_FETCH_KNOWN_HASHES_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pipeline/fetch/file_bytes.h"

namespace verbatim {

// What `hash` gives, or has given, for the files at `paths`, but for their content.
absl::StatusOr<HashedFiles> RememberedHash(const std::vector<std::string>& paths,
                                           absl::FunctionRef<absl::StatusOr<HashedFiles>()> hash);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_FETCH_KNOWN_HASHES_H_

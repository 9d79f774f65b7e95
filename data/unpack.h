// Lets a reader take its files packed or unpacked, as they were downloaded or as they were saved.
#ifndef VERBATIM_DATA_UNPACK_H_
#define VERBATIM_DATA_UNPACK_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

// What one call may unpack in all. Nothing is written to disk.
inline constexpr int64_t kMaxUnpackedBytes = int64_t{1} << 30;

// The content of a file that may be compressed with gzip, bzip2, xz or zstd.
absl::StatusOr<SourceBytes> Decompress(const SourceBytes& file);

// One file for each of `names`, in that order. Each must appear exactly once, in any folder and any
// letter case, among `files` and the members of those that are zip or tar archives.
absl::StatusOr<std::vector<SourceBytes>> FindFiles(std::span<const SourceBytes> files,
                                                   std::span<const std::string_view> names);

}  // namespace verbatim

#endif  // VERBATIM_DATA_UNPACK_H_

// Uncompressed tar archives of regular files, through libarchive.
#ifndef VERBATIM_EVIDENCE_BUNDLE_TAR_H_
#define VERBATIM_EVIDENCE_BUNDLE_TAR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "base/io/file.h"

struct archive;

namespace verbatim {

// Entries have no time and no owner, so equal files give equal bytes.
class TarWriter {
 public:
  explicit TarWriter(ByteSink sink);
  TarWriter(const TarWriter&) = delete;
  TarWriter& operator=(const TarWriter&) = delete;

  absl::Status Add(const std::string& name, std::string_view bytes);
  absl::Status Finish();

 private:
  absl::Status Outcome(bool ok) const;

  ByteSink sink_;
  absl::Status sink_status_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

// Gets a file's name and size, and gives the sink for its bytes, or null to pass over them.
using TarVisitor = std::function<absl::StatusOr<ByteSink>(std::string_view name, uint64_t size)>;

// InvalidArgument for an archive that is damaged or holds anything but regular files. The sizes
// that `visit` gets add up to no more than the archive's.
absl::Status ReadTar(const std::string& path, const TarVisitor& visit);

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_BUNDLE_TAR_H_

// The store on disk, shared by any number of processes. local_store.cc says why that is safe.
#ifndef VERBATIM_PIPELINE_STORE_LOCAL_STORE_H_
#define VERBATIM_PIPELINE_STORE_LOCAL_STORE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "base/io/lock.h"
#include "base/io/mapped_file.h"
#include "pipeline/store/cache.h"
#include "pipeline/store/record.h"

namespace verbatim {

// A key is KIND.DIGEST or KIND.DIGEST.MORE. A run's digest is its id.
std::string_view KindOf(std::string_view key);
std::string_view DigestOfKey(std::string_view key);

// The blobs of this kind of record are kept uncompressed, so that they can be mapped.
inline constexpr std::string_view kDataKind = "data";

class LocalStore : public Cache {
 public:
  // Creates what is missing.
  static absl::StatusOr<LocalStore> Open(const std::string& directory);

  absl::Status Put(std::string_view key, const Outputs& outputs) override;
  absl::StatusOr<Record> GetRecord(std::string_view key) override;
  absl::StatusOr<std::string> GetBlob(const BlobId& blob) override;

  // Like GetBlob, without holding the content. Only an OK result vouches for what `sink` got.
  absl::Status StreamBlob(const BlobId& blob, const ByteSink& sink) const;
  // Like GetBlob for a blob of kDataKind, without a copy. It stays valid if the blob is evicted.
  absl::StatusOr<MappedFile> MapBlob(const BlobId& blob) const;

  // Sorted.
  absl::StatusOr<std::vector<std::string>> Keys(std::string_view prefix) const;
  absl::StatusOr<std::vector<std::string>> BlobDigests() const;

  // Notes that the record was used now, which puts off its eviction.
  void Touch(std::string_view key) const;

  // Removes records, and those of their blobs that nothing else needs.
  absl::Status Remove(const std::vector<std::string>& keys);
  // Removes those of `digests` that no record names and no writer is about to name.
  absl::Status RemoveUnusedBlobs(const std::set<std::string>& digests);
  // Removes what writers that died have left, and returns its size.
  absl::StatusOr<uint64_t> RemoveAbandonedFiles(bool dry_run) const;

  // While the result lives, garbage collection spares the records of `digest`.
  absl::StatusOr<LockSet> Hold(std::string_view digest) const;
  // While the result lives, Hold waits. Empty if somebody holds `digest`.
  absl::StatusOr<std::optional<LockSet>> ExcludeHolders(std::string_view digest) const;

  // The sole right to compute `key`. If another has it, calls `waiting` once and waits until that
  // one is done or dead, or until `stop` is set (Cancelled). Either may be null.
  absl::StatusOr<LockSet> Claim(std::string_view key, const std::function<void()>& waiting,
                                const std::atomic<bool>* stop) const;

  std::string RecordPath(std::string_view key) const;
  std::string BlobPath(std::string_view sha256) const;

 private:
  explicit LocalStore(std::string root) : root_(std::move(root)) {}

  std::string BlobPath(std::string_view sha256, bool plain) const;
  absl::StatusOr<LockSet> OpenLocks() const;
  absl::StatusOr<PendingFile> CreateFile(LockSet& locks) const;

  std::string root_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_LOCAL_STORE_H_

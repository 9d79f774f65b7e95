// Why a crash, a full disk or another process cannot corrupt the store.
//
// A write goes to a new file in tmp/, which is synced, renamed into place, and made durable by a
// sync of its directory. So a name holds the old content or the new, never a part. A record is
// written after all its blobs, and removed before them. A failure at any point thus leaves at worst
// a file in tmp/ or a blob that no record names, and garbage collection takes both.
//
// None of that is relied on for the right answer. A record holds its own key and checksum, a blob
// is hashed at every read, and what fails is a miss. A write never assumes that a file already in
// place is sound, so the recomputation repairs the damage. No file is ever written in
// place, so what a process has mapped and hashed stays as it was.
//
// Locks only keep work from being lost or done twice. Each ends with its process.
//   file.NAME     a writer's, from before tmp/NAME exists until after it is gone.
//   blob.SHA256   shared by writers from before the blob's rename until their record is in place.
//                 A remover takes it exclusively, and only then looks for records that name the
//                 blob: it either meets the writer's lock or finds the writer's record.
//   hold.SUBJECT  shared by runs in progress; garbage collection takes it exclusively to evict.
//   claim.KEY     the one process that computes KEY.
// Removers only ever try a lock, and claims nest in one order (a run's, then its data's), so
// nothing deadlocks.
#include "pipeline/store/local_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/sha256.h"
#include "base/status.h"
#include "pipeline/store/blob.h"

namespace verbatim {
namespace {

// The kernel searches a file's locks one by one, so a remover holds only so many at once.
constexpr size_t kRemovalBatch = 1024;

absl::Status WithPathIfDamaged(const absl::Status& status, const std::string& path) {
  return absl::IsDataLoss(status) ? WithContext(status, path) : status;
}

}  // namespace

std::string_view KindOf(std::string_view key) { return key.substr(0, key.find('.')); }

std::string_view DigestOfKey(std::string_view key) {
  return KindOf(key.substr(std::min(key.size(), KindOf(key).size() + 1)));
}

absl::StatusOr<LocalStore> LocalStore::Open(const std::string& directory) {
  const std::string root = absl::StrCat(absl::StripSuffix(directory, "/"), "/v1");
  for (const char* part : {"/blobs", "/records", "/tmp"}) {
    VERBATIM_RETURN_IF_ERROR(MakeDirectories(root + part));
  }
  return LocalStore(root);
}

std::string LocalStore::RecordPath(std::string_view key) const {
  return absl::StrCat(root_, "/records/", key);
}

std::string LocalStore::BlobPath(std::string_view sha256) const {
  return BlobPath(sha256, StatFile(BlobPath(sha256, /*plain=*/true)).ok());
}

std::string LocalStore::BlobPath(std::string_view sha256, bool plain) const {
  return absl::StrCat(root_, "/blobs/", sha256, plain ? ".bin" : ".zst");
}

absl::StatusOr<LockSet> LocalStore::OpenLocks() const { return LockSet::Open(root_ + "/locks"); }

absl::StatusOr<PendingFile> LocalStore::CreateFile(LockSet& locks) const {
  const std::string name = UniqueName();
  VERBATIM_RETURN_IF_ERROR(locks.Lock("file." + name, LockMode::kShared));
  return PendingFile::Create(absl::StrCat(root_, "/tmp/", name));
}

absl::Status LocalStore::Put(std::string_view key, const Outputs& outputs) {
  VERBATIM_ASSIGN_OR_RETURN(const Record record, RecordOf(key, outputs));
  VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
  for (const auto& [name, blob] : record) {
    VERBATIM_RETURN_IF_ERROR(locks.Lock("blob." + blob.sha256, LockMode::kShared));
    VERBATIM_ASSIGN_OR_RETURN(PendingFile file, CreateFile(locks));
    // Readers prefer a plain copy, so where there is one it is the one to repair.
    const bool plain = KindOf(key) == kDataKind || BlobPath(blob.sha256).ends_with(".bin");
    const ByteSink append = [&](std::string_view bytes) { return file.Append(bytes); };
    if (plain) {
      for (const std::string_view piece : outputs.at(name)) VERBATIM_RETURN_IF_ERROR(append(piece));
    } else {
      VERBATIM_RETURN_IF_ERROR(EncodeBlob(outputs.at(name), append));
    }
    VERBATIM_RETURN_IF_ERROR(file.Commit(BlobPath(blob.sha256, plain)));
  }
  VERBATIM_ASSIGN_OR_RETURN(PendingFile file, CreateFile(locks));
  VERBATIM_RETURN_IF_ERROR(file.Append(EncodeRecord(key, record)));
  return file.Commit(RecordPath(key));
}

absl::StatusOr<Record> LocalStore::GetRecord(std::string_view key) {
  VERBATIM_RETURN_IF_ERROR(CheckRecord(key, {}));
  const std::string path = RecordPath(key);
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxRecordBytes);
  if (absl::IsInvalidArgument(text.status())) return absl::DataLossError(text.status().message());
  if (!text.ok()) return text.status();
  absl::StatusOr<Record> record = DecodeRecord(key, *text);
  if (!record.ok()) return WithContext(record.status(), path);
  return record;
}

absl::Status LocalStore::StreamBlob(const BlobId& blob, const ByteSink& sink) const {
  if (!IsSha256(blob.sha256)) return BadInput("not a SHA-256: ", blob.sha256);
  const std::string path = BlobPath(blob.sha256);
  if (path.ends_with(".bin")) {
    VERBATIM_ASSIGN_OR_RETURN(const MappedFile file, MapBlob(blob));
    return sink(file.bytes);
  }
  const auto frame = [&](const ByteSink& decoder) { return StreamFile(path, decoder); };
  return WithPathIfDamaged(DecodeBlob(frame, blob, sink), path);
}

absl::StatusOr<MappedFile> LocalStore::MapBlob(const BlobId& blob) const {
  if (!IsSha256(blob.sha256)) return BadInput("not a SHA-256: ", blob.sha256);
  const std::string path = BlobPath(blob.sha256, /*plain=*/true);
  VERBATIM_ASSIGN_OR_RETURN(MappedFile file, MapFile(path));
  if (file.bytes.size() == blob.size && Sha256(file.bytes) == blob.sha256) return file;
  return absl::DataLossError(path + ": the blob fails its hash");
}

absl::StatusOr<std::string> LocalStore::GetBlob(const BlobId& blob) {
  std::string content;
  // Beyond this the string grows with the bytes that really come.
  content.reserve(std::min<uint64_t>(blob.size, uint64_t{1} << 30));
  VERBATIM_RETURN_IF_ERROR(StreamBlob(blob, [&](std::string_view bytes) {
    content += bytes;
    return absl::OkStatus();
  }));
  return content;
}

absl::StatusOr<std::vector<std::string>> LocalStore::Keys(std::string_view prefix) const {
  VERBATIM_ASSIGN_OR_RETURN(std::vector<std::string> keys, ListDirectory(root_ + "/records"));
  std::erase_if(
      keys, [&](std::string_view key) { return !key.starts_with(prefix) || !IsStoreName(key); });
  return keys;
}

absl::StatusOr<std::vector<std::string>> LocalStore::BlobDigests() const {
  VERBATIM_ASSIGN_OR_RETURN(const auto names, ListDirectory(root_ + "/blobs"));
  std::vector<std::string> digests;
  for (std::string_view name : names) {
    const bool blob = absl::ConsumeSuffix(&name, ".zst") || absl::ConsumeSuffix(&name, ".bin");
    if (blob && IsSha256(name)) digests.emplace_back(name);
  }
  digests.erase(std::ranges::unique(digests).begin(), digests.end());
  return digests;
}

void LocalStore::Touch(std::string_view key) const {
  // It fails in a read-only store, where nothing is evicted either.
  utimensat(AT_FDCWD, RecordPath(key).c_str(), nullptr, 0);
}

absl::Status LocalStore::Remove(const std::vector<std::string>& keys) {
  std::set<std::string> digests;
  for (const std::string& key : keys) {
    const absl::StatusOr<Record> record = GetRecord(key);
    if (absl::IsInvalidArgument(record.status())) return record.status();
    for (const auto& [name, blob] : record.value_or(Record())) digests.insert(blob.sha256);
    VERBATIM_RETURN_IF_ERROR(RemoveFile(RecordPath(key)));
  }
  return RemoveUnusedBlobs(digests);
}

absl::Status LocalStore::RemoveUnusedBlobs(const std::set<std::string>& digests) {
  for (auto next = digests.begin(); next != digests.end();) {
    VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
    std::set<std::string> unused;
    for (; next != digests.end() && unused.size() < kRemovalBatch; ++next) {
      VERBATIM_ASSIGN_OR_RETURN(const bool locked,
                                locks.TryLock("blob." + *next, LockMode::kExclusive));
      if (locked) unused.insert(*next);
    }
    VERBATIM_ASSIGN_OR_RETURN(const auto keys, Keys(""));
    for (const std::string& key : keys) {
      const absl::StatusOr<Record> record = GetRecord(key);
      if (absl::IsNotFound(record.status()) || absl::IsDataLoss(record.status())) continue;
      if (!record.ok()) return record.status();
      for (const auto& [name, blob] : *record) unused.erase(blob.sha256);
    }
    for (const std::string& digest : unused) {
      for (const bool plain : {false, true}) {
        VERBATIM_RETURN_IF_ERROR(RemoveFile(BlobPath(digest, plain)));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> LocalStore::RemoveAbandonedFiles(bool dry_run) const {
  VERBATIM_ASSIGN_OR_RETURN(const auto names, ListDirectory(root_ + "/tmp"));
  uint64_t bytes = 0;
  for (const std::string& name : names) {
    VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
    VERBATIM_ASSIGN_OR_RETURN(const bool abandoned,
                              locks.TryLock("file." + name, LockMode::kExclusive));
    const absl::StatusOr<FileInfo> file = StatFile(absl::StrCat(root_, "/tmp/", name));
    if (!abandoned || !file.ok() || !IsStoreName(name)) continue;
    bytes += file->size;
    if (!dry_run) VERBATIM_RETURN_IF_ERROR(RemoveFile(file->path));
  }
  return bytes;
}

absl::StatusOr<LockSet> LocalStore::Hold(std::string_view digest) const {
  VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
  VERBATIM_RETURN_IF_ERROR(locks.Lock(absl::StrCat("hold.", digest), LockMode::kShared));
  return locks;
}

absl::StatusOr<std::optional<LockSet>> LocalStore::ExcludeHolders(std::string_view digest) const {
  VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
  VERBATIM_ASSIGN_OR_RETURN(const bool locked,
                            locks.TryLock(absl::StrCat("hold.", digest), LockMode::kExclusive));
  if (!locked) return std::nullopt;
  return locks;
}

absl::StatusOr<LockSet> LocalStore::Claim(std::string_view key,
                                          const std::function<void()>& waiting,
                                          const std::atomic<bool>* stop) const {
  VERBATIM_ASSIGN_OR_RETURN(LockSet locks, OpenLocks());
  // It polls, because a blocked call would not notice `stop`.
  for (bool first = true;; first = false) {
    VERBATIM_ASSIGN_OR_RETURN(const bool locked,
                              locks.TryLock(absl::StrCat("claim.", key), LockMode::kExclusive));
    if (locked) return locks;
    if (first && waiting) waiting();
    if (stop != nullptr && *stop) {
      return absl::CancelledError("interrupted while waiting for another process");
    }
    absl::SleepFor(absl::Milliseconds(25));
  }
}

}  // namespace verbatim

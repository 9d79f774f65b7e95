// `store check` and `store gc`. Both may run while other processes use the store.
#ifndef VERBATIM_PIPELINE_STORE_MAINTENANCE_H_
#define VERBATIM_PIPELINE_STORE_MAINTENANCE_H_

#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/store/local_store.h"

namespace verbatim {

struct CheckReport {
  int64_t records = 0;
  int64_t blobs = 0;
  uint64_t bytes = 0;  // On disk.
  // A line for each record that is damaged or has a damaged or missing blob.
  std::vector<std::string> damage;
  // A message for each id with more than one result. No repair removes these.
  std::vector<std::string> conflicts;
};

// Reads every record, and hashes every blob that one names. With `repair`, removes the damage.
absl::StatusOr<CheckReport> CheckStore(LocalStore& store, bool repair);

struct GcOptions {
  // Entries go, least recently used first, until the store is no larger. What no record names
  // always goes. The ledger neither goes nor counts.
  uint64_t max_bytes = std::numeric_limits<uint64_t>::max();
  bool dry_run = false;
  // The results of these ids stay. Their checkpoints may go.
  std::set<std::string> pinned_ids;
};

// In a dry run, what would happen. bytes_after exceeds the limit if what is spared does.
struct GcReport {
  uint64_t bytes_before = 0;
  uint64_t bytes_after = 0;
  std::vector<std::string> removed_keys;
  int64_t spared_pinned = 0;  // Records that would otherwise have gone.
  int64_t spared_in_use = 0;
};

absl::StatusOr<GcReport> CollectGarbage(LocalStore& store, const GcOptions& options);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_MAINTENANCE_H_

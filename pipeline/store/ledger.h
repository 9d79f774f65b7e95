// Every result that each id has had in this store, under any code. There should only ever be one.
#ifndef VERBATIM_PIPELINE_STORE_LEDGER_H_
#define VERBATIM_PIPELINE_STORE_LEDGER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pipeline/store/local_store.h"

namespace verbatim {

// The kind of the ledger's keys.
inline constexpr std::string_view kLedgerKind = "seen";

absl::Status NoteResult(LocalStore& store, std::string_view id, std::string_view result);

// Sorted.
absl::StatusOr<std::vector<std::string>> ResultsSeen(const LocalStore& store, std::string_view id);

// What to tell the user of an id with several results.
std::string DescribeConflict(const LocalStore& store, std::string_view id,
                             const std::vector<std::string>& results);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_LEDGER_H_

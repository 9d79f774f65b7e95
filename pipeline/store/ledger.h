// Every result that each id has had in this store, under any code. There should only ever be one,
// unless the id is NATIVE.
#ifndef VERBATIM_PIPELINE_STORE_LEDGER_H_
#define VERBATIM_PIPELINE_STORE_LEDGER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "pipeline/store/local_store.h"

namespace verbatim {

// The kinds of the ledger's keys. Those of NATIVE ids serve only to find a run by its result.
inline constexpr std::string_view kLedgerKind = "seen";
inline constexpr std::string_view kNativeLedgerKind = "native";

bool IsInLedger(std::string_view key);

absl::Status NoteResult(LocalStore& store, std::string_view id, std::string_view result,
                        std::string_view kind = kLedgerKind);

// Sorted, and empty for a NATIVE id.
absl::StatusOr<std::vector<std::string>> ResultsSeen(const LocalStore& store, std::string_view id);

// A refuted result is one that the store had and that training anew did not give. It is neither
// served nor cited, from any cache, until training gives it after all.
absl::Status NoteRefutation(LocalStore& store, std::string_view id, std::string_view result);
absl::Status WithdrawRefutation(LocalStore& store, std::string_view id, std::string_view result);
bool IsRefuted(LocalStore& store, std::string_view id, std::string_view result);

// What to tell the user of an id with several results.
std::string DescribeConflict(const LocalStore& store, std::string_view id,
                             const std::vector<std::string>& results);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_LEDGER_H_

#include "pipeline/store/ledger.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status.h"

namespace verbatim {
namespace {

constexpr std::string_view kRefutedKind = "refuted";

// A record for each pair, so that no writer can replace another's.
std::string LedgerKey(std::string_view id, std::string_view result,
                      std::string_view kind = kLedgerKind) {
  return absl::StrCat(kind, ".", id, ".", result);
}

}  // namespace

bool IsInLedger(std::string_view key) {
  return KindOf(key) == kLedgerKind || KindOf(key) == kNativeLedgerKind ||
         KindOf(key) == kRefutedKind;
}

absl::Status NoteResult(LocalStore& store, std::string_view id, std::string_view result,
                        std::string_view kind) {
  const std::string key = LedgerKey(id, result, kind);
  if (store.GetRecord(key).ok()) return absl::OkStatus();
  return store.Put(key, {});
}

absl::StatusOr<std::vector<std::string>> ResultsSeen(const LocalStore& store, std::string_view id) {
  const std::string prefix = LedgerKey(id, "");
  VERBATIM_ASSIGN_OR_RETURN(const auto keys, store.Keys(prefix));
  std::vector<std::string> results;
  for (const std::string& key : keys) {
    std::string result = key.substr(prefix.size());
    if (IsSha256(result)) results.push_back(std::move(result));
  }
  return results;
}

absl::Status NoteRefutation(LocalStore& store, std::string_view id, std::string_view result) {
  return NoteResult(store, id, result, kRefutedKind);
}

absl::Status WithdrawRefutation(LocalStore& store, std::string_view id, std::string_view result) {
  return IsRefuted(store, id, result) ? store.Remove({LedgerKey(id, result, kRefutedKind)})
                                      : absl::OkStatus();
}

bool IsRefuted(LocalStore& store, std::string_view id, std::string_view result) {
  return store.GetRecord(LedgerKey(id, result, kRefutedKind)).ok();
}

std::string DescribeConflict(const LocalStore& store, std::string_view id,
                             const std::vector<std::string>& results) {
  std::string text = absl::StrCat("NOT REPRODUCIBLE: id ", id, " has had ", results.size(),
                                  " different results in this store:\n");
  for (const std::string& result : results) absl::StrAppend(&text, "  ", result, "\n");
  absl::StrAppend(&text,
                  "Either code changed its bits without a change to the spec, or a machine "
                  "or a remote cache is faulty. Cite none of them until you know which. To forget "
                  "a wrong one, delete ",
                  store.RecordPath(LedgerKey(id, "RESULT")));
  return text;
}

}  // namespace verbatim

// A record as the ActionResult message of Bazel's remote cache. Each output is a file whose
// directory is the record's checksum, which ties the message to its key and makes it self-checking.
#ifndef VERBATIM_PIPELINE_STORE_ACTION_RESULT_H_
#define VERBATIM_PIPELINE_STORE_ACTION_RESULT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pipeline/store/record.h"

namespace verbatim {

// `record` has at least one output.
std::string EncodeActionResult(std::string_view key, const Record& record);

// Ignores fields that a server has added. DataLoss unless the rest is a valid record for `key`.
absl::StatusOr<Record> DecodeActionResult(std::string_view key, std::string_view message);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_ACTION_RESULT_H_

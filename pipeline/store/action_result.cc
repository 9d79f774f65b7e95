#include "pipeline/store/action_result.h"

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "pipeline/store/action_result.pb.h"

namespace verbatim {

std::string EncodeActionResult(std::string_view key, const Record& record) {
  const std::string checksum = RecordChecksum(key, record);
  remote::ActionResult result;
  for (const auto& [name, blob] : record) {
    remote::OutputFile& file = *result.add_output_files();
    file.set_path(absl::StrCat(checksum, "/", name));
    file.mutable_digest()->set_hash(blob.sha256);
    file.mutable_digest()->set_size_bytes(static_cast<int64_t>(blob.size));
  }
  return result.SerializeAsString();
}

absl::StatusOr<Record> DecodeActionResult(std::string_view key, std::string_view message) {
  remote::ActionResult result;
  if (message.size() > kMaxRecordBytes || !result.ParseFromString(message) ||
      result.exit_code() != 0 || result.output_files().empty()) {
    return absl::DataLossError("not an ActionResult with outputs");
  }
  Record record;
  for (const remote::OutputFile& file : result.output_files()) {
    record[file.path().substr(file.path().find('/') + 1)] = {
        file.digest().hash(), static_cast<uint64_t>(file.digest().size_bytes())};
  }
  bool sound = CheckRecord(key, record).ok();
  const std::string directory = RecordChecksum(key, record) + "/";
  for (const remote::OutputFile& file : result.output_files()) {
    sound = sound && file.path().starts_with(directory);
  }
  if (!sound) return absl::DataLossError("the record is damaged or belongs to another key");
  return record;
}

}  // namespace verbatim

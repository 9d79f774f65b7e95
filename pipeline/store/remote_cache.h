// A cache on a server that speaks Bazel's HTTP protocol, such as bazel-remote or nginx with WebDAV.
#ifndef VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_
#define VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pipeline/store/cache.h"
#include "pipeline/store/record.h"

namespace verbatim {

// The outputs of one record together. They are held in memory until they have been checked.
inline constexpr uint64_t kMaxRemoteBytes = uint64_t{1} << 30;

struct RemoteOptions {
  // http:// or https://, without credentials.
  std::string url;
  // Whether to upload. A read-only cache is sent nothing but GET.
  bool writable = false;
  // If empty, $NETRC or else ~/.netrc.
  std::string netrc_path;
  // How long a request may stay below 64 KiB/s.
  absl::Duration patience = absl::Seconds(10);
  // Once set, requests end with Cancelled. May be null.
  const std::atomic<bool>* stop = nullptr;
};

// InvalidArgument for a bad URL. It does not contact the server.
absl::StatusOr<std::unique_ptr<Cache>> OpenRemoteCache(RemoteOptions options);

// A record as the ActionResult message of Bazel's remote cache. Each output is a file whose
// directory is the record's checksum, which ties the message to its key and makes it self-checking.
// `record` has at least one output.
std::string EncodeActionResult(std::string_view key, const Record& record);

// Ignores fields that a server has added. DataLoss unless the rest is a valid record for `key`.
absl::StatusOr<Record> DecodeActionResult(std::string_view key, std::string_view message);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_

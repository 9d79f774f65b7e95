// A cache on a server that speaks Bazel's HTTP protocol, such as bazel-remote or nginx with WebDAV.
#ifndef VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_
#define VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pipeline/store/cache.h"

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

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_REMOTE_CACHE_H_

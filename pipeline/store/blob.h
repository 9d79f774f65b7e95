// A blob on disk is its content as one zstd frame. Both directions stream.
#ifndef VERBATIM_PIPELINE_STORE_BLOB_H_
#define VERBATIM_PIPELINE_STORE_BLOB_H_

#include <functional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "base/io/file.h"
#include "pipeline/store/record.h"

namespace verbatim {

// Pours a stream of bytes into its argument.
using ByteSource = std::function<absl::Status(const ByteSink&)>;

absl::Status EncodeBlob(std::span<const std::string_view> pieces, const ByteSink& sink);

// DataLoss unless `frame` is one frame whose content is `blob`. Whatever the frame claims, `sink`
// gets at most blob.size bytes and the decoder needs about 8 MiB.
absl::Status DecodeBlob(const ByteSource& frame, const BlobId& blob, const ByteSink& sink);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_BLOB_H_

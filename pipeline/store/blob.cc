#include "pipeline/store/blob.h"

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status.h"

namespace verbatim {
namespace {

constexpr int kMaxWindowLog = 23;

// Large blobs are mostly floats. Entropy coding, which negative levels skip, would save under a
// tenth of them at several times the cost.
int LevelFor(uint64_t size) { return size <= (16 << 20) ? 1 : -5; }

}  // namespace

absl::Status EncodeBlob(std::span<const std::string_view> pieces, const ByteSink& sink) {
  uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx);
  ABSL_CHECK(context != nullptr);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, LevelFor(size));
  ZSTD_CCtx_setPledgedSrcSize(context.get(), size);

  std::string buffer(ZSTD_CStreamOutSize(), '\0');
  const auto compress = [&](std::string_view bytes, ZSTD_EndDirective directive) -> absl::Status {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    while (true) {
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      const size_t unflushed = ZSTD_compressStream2(context.get(), &out, &in, directive);
      if (ZSTD_isError(unflushed) != 0) {
        return absl::InternalError(absl::StrCat("zstd: ", ZSTD_getErrorName(unflushed)));
      }
      VERBATIM_RETURN_IF_ERROR(sink({buffer.data(), out.pos}));
      if (directive == ZSTD_e_end ? unflushed == 0 : in.pos == in.size) return absl::OkStatus();
    }
  };
  for (const std::string_view piece : pieces) {
    VERBATIM_RETURN_IF_ERROR(compress(piece, ZSTD_e_continue));
  }
  return compress("", ZSTD_e_end);
}

absl::Status DecodeBlob(const ByteSource& frame, const BlobId& blob, const ByteSink& sink) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  ABSL_CHECK(context != nullptr);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxWindowLog);

  std::string buffer(ZSTD_DStreamOutSize(), '\0');
  Sha256Hasher hasher;
  uint64_t size = 0;
  bool ended = false;
  // zstd leaves the frame's last byte unread until all of the content is out.
  VERBATIM_RETURN_IF_ERROR(frame([&](std::string_view bytes) -> absl::Status {
    for (ZSTD_inBuffer in{bytes.data(), bytes.size(), 0}; in.pos < in.size;) {
      if (ended) return absl::DataLossError("bytes follow the blob's end");
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      const size_t more = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(more) != 0) {
        return absl::DataLossError(absl::StrCat("the blob is damaged: ", ZSTD_getErrorName(more)));
      }
      ended = more == 0;
      size += out.pos;
      if (size > blob.size) return absl::DataLossError("the blob is too long");
      hasher.Update({buffer.data(), out.pos});
      VERBATIM_RETURN_IF_ERROR(sink({buffer.data(), out.pos}));
    }
    return absl::OkStatus();
  }));
  if (!ended || size != blob.size) return absl::DataLossError("the blob is cut short");
  if (hasher.Finish() != blob.sha256) return absl::DataLossError("the blob fails its hash");
  return absl::OkStatus();
}

}  // namespace verbatim

#include "data/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/status.h"

namespace verbatim {
namespace {

// Steps through the members of an archive, or the one stream of a compressed file.
class Members {
 public:
  enum class Kind : uint8_t { kArchive, kStream };

  Members(const SourceBytes& file, Kind kind)
      : file_(file), archive_(archive_read_new(), archive_read_free) {
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    if (kind == Kind::kArchive) {
      archive_read_support_format_zip(archive_.get());
      archive_read_support_format_tar(archive_.get());
    } else {
      archive_read_support_format_raw(archive_.get());
    }
    opened_ = archive_read_open_memory(archive_.get(), file.bytes.data(), file.bytes.size()) ==
              ARCHIVE_OK;
  }

  // False at the end.
  absl::StatusOr<bool> Next() {
    archive_entry* entry = nullptr;
    const int outcome = opened_ ? archive_read_next_header(archive_.get(), &entry) : ARCHIVE_FATAL;
    if (outcome == ARCHIVE_EOF) return false;
    // A warning concerns a name that the locale cannot spell, which no reader asks for.
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN) return Damaged();
    const char* path = archive_entry_pathname(entry);
    path_ = path != nullptr && archive_entry_filetype(entry) == AE_IFREG ? path : "";
    return true;
  }

  // Empty unless the member is a regular file.
  const std::string& path() const { return path_; }

  // Takes the member's size off `allowance`.
  absl::StatusOr<std::string> Read(int64_t& allowance) {
    std::string bytes;
    std::array<char, 1 << 16> piece;
    while (const la_ssize_t size = archive_read_data(archive_.get(), piece.data(), piece.size())) {
      if (size < 0) return Damaged();
      allowance -= size;
      if (allowance < 0) return BadInput(file_.name, ": unpacks to more than the limit of 1 GiB");
      bytes.append(piece.data(), size);
    }
    return bytes;
  }

 private:
  absl::Status Damaged() const {
    const char* reason = archive_error_string(archive_.get());
    const int64_t offset = opened_ ? archive_filter_bytes(archive_.get(), -1) : 0;
    return BadInput(
        file_.name, ": offset ", offset, " of ", file_.bytes.size(), ": cannot unpack it (",
        reason != nullptr ? absl::CHexEscape(reason) : "damaged", "); fetch the file again");
  }

  const SourceBytes& file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool opened_ = false;
  std::string path_;
};

}  // namespace

absl::StatusOr<SourceBytes> Decompress(const SourceBytes& file) {
  if (file.bytes.empty()) return file;
  Members stream(file, Members::Kind::kStream);
  VERBATIM_RETURN_IF_ERROR(stream.Next().status());
  int64_t allowance = kMaxUnpackedBytes;
  VERBATIM_ASSIGN_OR_RETURN(std::string bytes, stream.Read(allowance));
  return SourceBytes{file.name, std::move(bytes)};
}

absl::StatusOr<std::vector<SourceBytes>> FindFiles(std::span<const SourceBytes> files,
                                                   std::span<const std::string_view> names) {
  const auto index_of = [&](std::string_view path) -> size_t {
    const std::string_view name = path.substr(path.find_last_of("/\\") + 1);
    const auto matches = [&](std::string_view other) {
      return absl::EqualsIgnoreCase(name, other);
    };
    return std::ranges::find_if(names, matches) - names.begin();
  };
  std::vector<SourceBytes> found(names.size());
  const auto keep = [&](size_t index, SourceBytes file) -> absl::Status {
    if (!found[index].name.empty()) {
      return BadInput("both ", found[index].name, " and ", file.name, " could be ", names[index],
                      "; remove one");
    }
    found[index] = std::move(file);
    return absl::OkStatus();
  };

  int64_t allowance = kMaxUnpackedBytes;
  for (const SourceBytes& file : files) {
    if (const size_t index = index_of(file.name); index < names.size()) {
      VERBATIM_RETURN_IF_ERROR(keep(index, file));
      continue;
    }
    Members members(file, Members::Kind::kArchive);
    while (true) {
      VERBATIM_ASSIGN_OR_RETURN(const bool more, members.Next());
      if (!more) break;
      const size_t index = index_of(members.path());
      if (index == names.size()) continue;
      VERBATIM_ASSIGN_OR_RETURN(std::string bytes, members.Read(allowance));
      const std::string name = absl::StrCat(file.name, "/", absl::CHexEscape(members.path()));
      VERBATIM_RETURN_IF_ERROR(keep(index, {name, std::move(bytes)}));
    }
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (found[i].name.empty()) return BadInput("the source needs a file named ", names[i]);
  }
  return found;
}

}  // namespace verbatim

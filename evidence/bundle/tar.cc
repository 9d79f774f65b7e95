#include "evidence/bundle/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstddef>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace verbatim {
namespace {

constexpr size_t kPieceBytes = 1 << 16;

std::string_view Reason(archive* tar) {
  const char* reason = archive_error_string(tar);
  return reason == nullptr ? "no reason given" : reason;
}

absl::Status Damaged(archive* tar) {
  return BadInput("damaged or cut short near offset ", archive_filter_bytes(tar, 0), " (",
                  Reason(tar), "); get a new copy");
}

absl::Status Drain(archive* tar, const ByteSink& sink) {
  std::string piece(kPieceBytes, '\0');
  while (true) {
    const la_ssize_t size = archive_read_data(tar, piece.data(), piece.size());
    if (size < 0) return Damaged(tar);
    if (size == 0) return absl::OkStatus();
    VERBATIM_RETURN_IF_ERROR(sink(std::string_view(piece).substr(0, size)));
  }
}

}  // namespace

TarWriter::TarWriter(ByteSink sink)
    : sink_(std::move(sink)), archive_(archive_write_new(), archive_write_free) {
  const auto write = [](archive*, void* context, const void* data, size_t size) -> la_ssize_t {
    auto& self = *static_cast<TarWriter*>(context);
    self.sink_status_.Update(self.sink_({static_cast<const char*>(data), size}));
    return self.sink_status_.ok() ? static_cast<la_ssize_t>(size) : -1;
  };
  ABSL_CHECK(archive_ != nullptr);
  ABSL_CHECK(archive_write_set_format_pax_restricted(archive_.get()) == ARCHIVE_OK);
  ABSL_CHECK(archive_write_set_bytes_per_block(archive_.get(), 0) == ARCHIVE_OK);
  ABSL_CHECK(archive_write_open(archive_.get(), this, nullptr, write, nullptr) == ARCHIVE_OK);
}

absl::Status TarWriter::Add(const std::string& name, std::string_view bytes) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes.size()));
  VERBATIM_RETURN_IF_ERROR(
      Outcome(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK));
  while (!bytes.empty()) {
    const la_ssize_t written = archive_write_data(archive_.get(), bytes.data(), bytes.size());
    VERBATIM_RETURN_IF_ERROR(Outcome(written > 0));
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status TarWriter::Finish() {
  return Outcome(archive_write_close(archive_.get()) == ARCHIVE_OK);
}

absl::Status TarWriter::Outcome(bool ok) const {
  if (ok || !sink_status_.ok()) return sink_status_;
  return absl::InternalError(absl::StrCat("cannot write the archive: ", Reason(archive_.get())));
}

absl::Status ReadTar(const std::string& path, const TarVisitor& visit) {
  VERBATIM_ASSIGN_OR_RETURN(const FileInfo file, StatFile(path));
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(tar.get());
  if (archive_read_open_filename(tar.get(), path.c_str(), kPieceBytes) != ARCHIVE_OK) {
    return Damaged(tar.get());
  }
  uint64_t room = file.size;
  while (true) {
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(tar.get(), &entry);
    if (outcome == ARCHIVE_EOF) return absl::OkStatus();
    if (outcome != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr)
      return Damaged(tar.get());
    const std::string_view name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink_is_set(entry) != 0 ||
        archive_entry_sparse_count(entry) != 0) {
      return BadInput(name.substr(0, 200), " is not a plain file");
    }
    const auto size = static_cast<uint64_t>(archive_entry_size(entry));
    if (size > room) {
      return BadInput(name.substr(0, 200), " claims ", size,
                      " bytes, but the archive is cut short; get a new copy");
    }
    room -= size;
    VERBATIM_ASSIGN_OR_RETURN(const ByteSink sink, visit(name, size));
    if (sink) VERBATIM_RETURN_IF_ERROR(Drain(tar.get(), sink));
  }
}

}  // namespace verbatim

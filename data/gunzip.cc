#include "data/gunzip.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/status.h"

namespace verbatim {

Gunzip::Gunzip(std::string_view first, Pieces rest) : rest_(std::move(rest)), input_(first) {
  constexpr int kGzipOnly = 16;
  if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(&stream_); }

absl::StatusOr<std::string_view> Gunzip::Next() {
  while (true) {
    if (input_.empty()) {
      VERBATIM_ASSIGN_OR_RETURN(input_, rest_());
      if (input_.empty() && between_streams_) return "";
    }
    if (between_streams_) {
      // Archivers pad with zeros.
      input_.remove_prefix(std::min(input_.find_first_not_of('\0'), input_.size()));
      if (input_.empty()) continue;
      inflateReset(&stream_);
    }
    const auto offered = static_cast<uInt>(std::min<size_t>(input_.size(), 1 << 30));
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input_.data()));
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
    stream_.avail_out = output_.size();
    const int outcome = inflate(&stream_, Z_NO_FLUSH);
    offset_ += offered - stream_.avail_in;
    if (outcome != Z_OK && outcome != Z_STREAM_END)
      return absl::DataLossError(stream_.msg != nullptr ? stream_.msg : "truncated gzip input");
    input_.remove_prefix(offered - stream_.avail_in);
    between_streams_ = outcome == Z_STREAM_END;
    if (stream_.avail_out < output_.size())
      return std::string_view(output_.data(), output_.size() - stream_.avail_out);
  }
}

}  // namespace verbatim

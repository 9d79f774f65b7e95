// Inflates a gzip file a piece at a time. libarchive would not check its checksum.
#ifndef VERBATIM_DATA_GUNZIP_H_
#define VERBATIM_DATA_GUNZIP_H_

#include <zlib.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/status/statusor.h"

namespace verbatim {

class Gunzip {
 public:
  // Gives the next piece, which lasts until the next call, and "" at the end.
  using Pieces = std::function<absl::StatusOr<std::string_view>()>;

  static bool Starts(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

  // `first` and then `rest` are the file. Several streams in a row are joined.
  Gunzip(std::string_view first, Pieces rest);
  ~Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  // As Pieces. DataLoss gives the reason if the file is damaged or cut short.
  absl::StatusOr<std::string_view> Next();
  // The bytes of the file that have been used.
  int64_t offset() const { return offset_; }

 private:
  Pieces rest_;
  std::string_view input_;
  z_stream stream_ = {};
  int64_t offset_ = 0;
  bool between_streams_ = false;
  std::array<char, 1 << 16> output_ = {};
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_GUNZIP_H_

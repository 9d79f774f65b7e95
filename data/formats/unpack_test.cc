#include "data/formats/unpack.h"

#include <archive.h>

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "data/test_support.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

std::string Content() {
  std::string text;
  for (int i = 0; i < 150; ++i) absl::StrAppend(&text, i * i, ",");
  return text;
}

// The names and bytes of the members, or nothing after an error.
std::string Members(const SourceBytes& file) {
  std::string all;
  const absl::Status status = VisitMembers({&file, 1}, [&](Member& member) {
    const absl::StatusOr<SourceBytes> read = member.Read();
    if (read.ok()) absl::StrAppend(&all, member.path(), ":", read->bytes);
    return read.status();
  });
  return status.ok() ? all : "";
}

SourceBytes InPieces(const std::string& bytes) {
  return {.name = "file", .bytes = "", .piece = [bytes](int64_t index) {
            return bytes.substr(std::min<size_t>(index * 50, bytes.size()), 50);
          }};
}

TEST(UnpackTest, NoFlippedBitOrCutChangesWhatACompressedFileHolds) {
  const Files files = {{"a.csv", Content()}};
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    const std::string tar = Pack(files, ARCHIVE_FORMAT_TAR_USTAR, filter);
    const std::string members = "folder/a.csv:" + Content();
    ASSERT_EQ(Members({"file", tar}), members);
    ASSERT_EQ(Members(InPieces(tar)), members);
    const std::string plain = Decompress({"file", tar}).value().bytes;
    // A file whose first bytes are damaged is no longer known to be compressed.
    for (size_t at = 12; at < tar.size(); ++at) {
      std::string flipped = tar;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
      for (const std::string& damaged : {flipped, tar.substr(0, at)}) {
        SCOPED_TRACE(absl::StrCat("filter ", filter, ", offset ", at, " of ", damaged.size()));
        const absl::StatusOr<SourceBytes> read = Decompress({"file", damaged});
        EXPECT_TRUE(!read.ok() || read->bytes == plain || read->bytes == damaged);
        const std::string found = Members(InPieces(damaged));
        EXPECT_TRUE(found.empty() || found == members);
      }
    }
  }
}

TEST(UnpackTest, JoinsGzipStreamsAndSkipsTheirPadding) {
  const std::string stream = Pack({{"a", Content()}}, ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP);
  EXPECT_EQ(Decompress({"file", stream + stream + std::string(9, 0)}).value().bytes,
            Content() + Content());
}

TEST(UnpackTest, KeepsNamesOfAnyScript) {
  for (const int format : {ARCHIVE_FORMAT_ZIP, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED}) {
    ASSERT_NE(std::setlocale(LC_CTYPE, "C.UTF-8"), nullptr);
    const std::string packed = Pack({{"données 表.csv", "1"}}, format, ARCHIVE_FILTER_NONE);
    ASSERT_NE(std::setlocale(LC_CTYPE, "C"), nullptr);
    EXPECT_EQ(Members({"file", packed}), "folder/données 表.csv:1");
  }
}

}  // namespace
}  // namespace verbatim

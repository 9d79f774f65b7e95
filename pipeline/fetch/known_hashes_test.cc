#include "pipeline/fetch/known_hashes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/io/file.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

// The first byte stands for the hash.
std::string HashOf(const std::string& path) {
  const auto hash = [&] {
    return HashedFiles{std::string(1, static_cast<char>(std::ifstream(path).get())), 0, {}};
  };
  return RememberedHash({path}, hash).value().sha256;
}

// As when a notebook keeps a numpy.memmap of its tokens open.
void EditThroughAMappingIn(const std::string& directory) {
  setenv("XDG_CACHE_HOME", testing::TempDir().c_str(), 1);
  const std::string path = directory + "/" + UniqueName();
  const FileDescriptor fd(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const absl::Cleanup remove = [&] { unlink(path.c_str()); };
  ASSERT_EQ(ftruncate(fd.get(), 260 << 20), 0);
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  ASSERT_NE(page, MAP_FAILED);
  for (const char byte : {'a', 'b'}) {
    *static_cast<char*>(page) = byte;
    absl::SleepFor(absl::Seconds(3.1));  // Nothing is remembered of a file that has just changed.
    EXPECT_EQ(HashOf(path), std::string(1, byte));
  }
  munmap(page, 1);
}

TEST(KnownHashesTest, AnEditThroughAMappingShowsOnDisk) {
  EditThroughAMappingIn(testing::TempDir());
}

TEST(KnownHashesTest, AnEditThroughAMappingShowsInMemory) { EditThroughAMappingIn("/dev/shm"); }

}  // namespace
}  // namespace verbatim

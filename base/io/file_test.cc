#include "base/io/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "base/io/lock.h"
#include "base/io/partial_files.h"
#include "base/io/test_support.h"

namespace verbatim {
namespace {

using Code = absl::StatusCode;
using testing::ElementsAre;

TEST(FileTest, AWriteReplacesTheFileAndLeavesNothingElse) {
  const std::string directory = NewTestDirectory() + "/a/b/";
  Must(MakeDirectories(directory));
  Must(WriteFile(directory + "f", "old"));
  Must(WriteFile(directory + "f", std::vector<std::string_view>{"n", "", "ew"}));
  EXPECT_EQ(Slurp(directory + "f"), "new");
  EXPECT_THAT(Must(ListDirectory(directory)), ElementsAre("f"));
}

TEST(FileTest, AnUncommittedFileVanishes) {
  const std::string directory = NewTestDirectory();
  Must(Must(PendingFile::Create(directory + "/f")).Append("bytes"));
  EXPECT_THAT(Must(ListDirectory(directory)), ElementsAre());
}

// The limit on a file's size kills the writer in mid-write.
void DieWriting(const std::string& path) {
  const rlimit none = {0, 0};
  const rlimit size = {1000, 1000};
  setrlimit(RLIMIT_CORE, &none);
  setrlimit(RLIMIT_FSIZE, &size);
  (void)std::signal(SIGXFSZ, SIG_DFL);
  WriteFile(path, std::string(2000, 'x')).IgnoreError();
}

TEST(FileDeathTest, AKilledWriterLeavesNothing) {
  const std::string directory = NewTestDirectory();
  if (!FileDescriptor(open(directory.c_str(), O_WRONLY | O_TMPFILE, 0600)).valid()) {
    GTEST_SKIP() << "this file system has no nameless files";
  }
  EXPECT_EXIT(DieWriting(directory + "/f"), testing::KilledBySignal(SIGXFSZ), "");
  EXPECT_THAT(Must(ListDirectory(directory)), ElementsAre());
}

TEST(FileTest, AWriteRemovesThePartialFilesThatNobodyHolds) {
  const std::string directory = NewTestDirectory();
  const std::string held = PartialPath(directory + "/f", "held");
  Must(WriteFile(held, "bytes"));
  const FileDescriptor writer(open(held.c_str(), O_WRONLY));
  ASSERT_EQ(flock(writer.get(), LOCK_EX), 0);
  Must(WriteFile(directory + "/.other.tmp", "bytes"));
  Must(WriteFile(PartialPath(directory + "/f", "abandoned"), "bytes"));
  Must(WriteFile(directory + "/f", ""));
  EXPECT_THAT(Must(ListDirectory(directory)),
              ElementsAre(".held.verbatim-partial", ".other.tmp", "f"));
}

TEST(FileTest, ReadsAreBoundedEvenFromAPipe) {
  const std::string path = NewTestDirectory() + "/f";
  Must(WriteFile(path, "12345"));
  EXPECT_EQ(Must(ReadFile(path, 5)), "12345");
  EXPECT_THAT(ReadFile(path, 4).status(), IsError(Code::kInvalidArgument, path));

  const std::string pipe = path + ".pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] {
    std::FILE* file = std::fopen(pipe.c_str(), "w");
    std::fputs("12345", file);
    std::fclose(file);
  });
  EXPECT_THAT(ReadFile(pipe, 4).status(), IsError(Code::kInvalidArgument, "limit of 4"));
  EXPECT_THAT(WriteFile(pipe, ""), IsError(Code::kInvalidArgument, "not a regular file"));
}

TEST(FileTest, ErrorsNameTheFile) {
  const std::string path = NewTestDirectory() + "/f";
  EXPECT_THAT(ReadFile(path, 1).status(), IsError(Code::kNotFound, path));
  EXPECT_THAT(WriteFile(path + "/g", ""), IsError(Code::kNotFound, path + "/g"));
  Must(WriteFile(path, ""));
  EXPECT_THAT(MakeDirectories(path + "/g"), IsError(Code::kFailedPrecondition, path));
}

TEST(FileTest, ListingFollowsLinksButNotRoundACycle) {
  const std::string root = NewTestDirectory();
  const std::string elsewhere = NewTestDirectory();
  Must(WriteFile(root + "/a", "1"));
  Must(WriteFile(elsewhere + "/c", "22"));
  ASSERT_EQ(symlink(elsewhere.c_str(), (root + "/b").c_str()), 0);
  ASSERT_EQ(symlink(root.c_str(), (elsewhere + "/loop").c_str()), 0);
  ASSERT_EQ(symlink("nowhere", (root + "/dangling").c_str()), 0);
  const std::vector<FileInfo> files = Must(ListFilesBelow(root));
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].path, root + "/a");
  EXPECT_EQ(files[1].path, root + "/b/c");
  EXPECT_EQ(files[1].size, 2);
}

TEST(LockTest, LocksExcludeByNameAndModeUntilTheirHolderEnds) {
  const std::string path = NewTestDirectory() + "/locks";
  LockSet other = Must(LockSet::Open(path));
  {
    LockSet holder = Must(LockSet::Open(path));
    Must(holder.Lock("shared", LockMode::kShared));
    Must(holder.Lock("exclusive", LockMode::kExclusive));
    EXPECT_FALSE(Must(other.TryLock("shared", LockMode::kExclusive)));
    EXPECT_TRUE(Must(other.TryLock("shared", LockMode::kShared)));
    EXPECT_FALSE(Must(other.TryLock("exclusive", LockMode::kShared)));
    EXPECT_TRUE(Must(other.TryLock("another", LockMode::kExclusive)));
  }
  EXPECT_TRUE(Must(other.TryLock("exclusive", LockMode::kExclusive)));
}

}  // namespace
}  // namespace verbatim

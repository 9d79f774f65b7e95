// The test's process is rank 0 of three, and starts itself twice. Every rank runs every test.
#include "pipeline/distributed/mpi_group.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "pipeline/distributed/local_ranks.h"

namespace verbatim {
namespace {

constexpr int kRanks = 3;
MpiGroup* group = nullptr;

// No two pieces of it are alike.
std::string Pattern(size_t size, int seed) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(seed + i + (i >> 12) + (i >> 20));
  return bytes;
}

// Around the sizes at which a message is cut, and of more pieces than are in flight.
const std::vector<size_t> kSizes = {0, 1, 4096, 4097, 4096 + (1 << 20), (18 << 20) + 5};

TEST(MpiGroupTest, MessagesArriveWholeAndInOrder) {
  for (const size_t size : kSizes) {
    if (group->rank() == 1) group->Send(2, Pattern(size, 1));
    if (group->rank() != 2) continue;
    EXPECT_TRUE(group->Receive(1) == Pattern(size, 1)) << size;
  }
}

TEST(MpiGroupTest, BroadcastAndAllGatherTakeAnySize) {
  for (const size_t size : kSizes) {
    std::string bytes = group->rank() == 0 ? Pattern(size, 0) : "stale";
    group->Broadcast(bytes);
    EXPECT_TRUE(bytes == Pattern(size, 0)) << size;
    const std::vector<std::string> all =
        group->AllGather(Pattern(size * group->rank() / 2, group->rank()));
    ASSERT_EQ(all.size(), kRanks);
    for (int rank = 0; rank < kRanks; ++rank) {
      EXPECT_TRUE(all[rank] == Pattern(size * rank / 2, rank)) << size;
    }
  }
}

TEST(MpiGroupTest, AFailureOfAllLeavesNoStaleMessage) {
  if (group->rank() == 1) group->Send(0, "stale");
  group->FailTogether("not all ranks failed");
  if (group->rank() == 1) group->Send(0, "fresh");
  if (group->rank() != 0) return;
  EXPECT_EQ(group->Receive(1), "fresh");
}

TEST(MpiGroupTest, RankZeroHearsAWishToStop) {
  EXPECT_FALSE(group->StopWasAsked());
  group->AllGather("");
  if (group->rank() == 2) group->AskToStop();
  group->AllGather("");
  if (group->rank() != 0) return;
  EXPECT_TRUE(group->StopWasAsked());
}

// It takes 6 GiB: --test_arg=--gtest_also_run_disabled_tests.
TEST(MpiGroupTest, DISABLED_AMessageMayExceedTwoGibibytes) {
  constexpr size_t kSize = (size_t{1} << 31) + (1 << 21);
  if (group->rank() == 1) group->Send(0, Pattern(kSize, 1));
  if (group->rank() != 0) return;
  EXPECT_TRUE(group->Receive(1) == Pattern(kSize, 1));
}

void Complain(std::string_view problem) { std::fputs(absl::StrCat(problem, "\n").c_str(), stderr); }

}  // namespace
}  // namespace verbatim

int main(int argc, char** argv) {
  using verbatim::LocalRanks;
  LocalRanks* others = nullptr;
  if (!LocalRanks::StartedThisProcess()) {
    others = LocalRanks::Start(verbatim::kRanks, {argv, argv + argc}, verbatim::Complain).value();
  } else {
    unsetenv("TEST_PREMATURE_EXIT_FILE");
    unsetenv("XML_OUTPUT_FILE");
  }
  const auto group = verbatim::MpiGroup::Join(verbatim::Complain).value();
  verbatim::group = group.get();
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) group->Abort("a test failed");
  group->Leave();
  if (others != nullptr) others->AwaitOthers();
  return 0;
}

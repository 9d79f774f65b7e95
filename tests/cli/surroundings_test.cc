// The program in poor surroundings: closed streams, scarce resources and foreign launchers.

#include <string>

#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

using SurroundingsTest = ProgramTest;

const std::string kRun = "verbatim run tiny.textproto ";

TEST_F(SurroundingsTest, NothingMeantForAClosedStreamReachesTheStore) {
  Shell(kRun + "2>&-");
  Shell(kRun + "--rerun <&- >&- 2>&-", 1);
  EXPECT_EQ(Shell("wc -c <store/v1/locks").out, "0\n");
}

TEST_F(SurroundingsTest, AClosedPipeStopsARunWithACheckpoint) {
  Shell("(" + kRun + "--epochs 100000 2>&1; echo $? >status) | head -n 2");
  EXPECT_EQ(Read("status"), "1\n");
  const std::string again = Shell(kRun + "--epochs 100000 --stop_after 1 --json").out;
  EXPECT_NE(Field(again, "resumed_from"), "0");
}

}  // namespace
}  // namespace verbatim

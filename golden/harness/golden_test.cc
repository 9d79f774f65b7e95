// The test behind verbatim_golden_test(). One experiment is linked in.
#include <cstdlib>

#include "golden/harness/fresh_run.h"
#include "gtest/gtest.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {
namespace {

TEST(Golden, EveryBitIsAsRecorded) {
  ASSERT_EQ(BuiltIn().experiments.size(), 1);
  const auto spec = BuiltInSpec(BuiltIn().experiments.begin()->first);
  ASSERT_TRUE(spec.ok()) << spec.status().message();
  const char* path = std::getenv("VERBATIM_GOLDEN");
  ASSERT_NE(path, nullptr) << "run this through bazel test";
  const auto golden = ReadGolden(path);
  ASSERT_TRUE(golden.ok()) << golden.status().message();
  const absl::Status verdict = CheckAgainst(*spec, *golden);
  EXPECT_TRUE(verdict.ok()) << verdict.message();
}

}  // namespace
}  // namespace verbatim

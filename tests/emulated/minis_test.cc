// Every mini against its golden in one process, since an emulator takes long to load LibTorch.
#include <cstdlib>

#include "golden/harness/fresh_run.h"
#include "gtest/gtest.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {
namespace {

constexpr int kQuickSteps = 4;

TEST(Minis, EveryBitIsAsRecorded) {
  int minis = 0;
  for (const auto& [name, text] : BuiltIn().experiments) {
    if (!name.ends_with("_mini")) continue;
    ++minis;
    Trace golden = ReadGolden("golden/" + name + ".textproto").value();
    if (std::getenv("VERBATIM_WHOLE_GOLDENS") == nullptr) KeepFirstSteps(kQuickSteps, golden);
    EXPECT_EQ(CheckAgainst(BuiltInSpec(name).value(), golden), absl::OkStatus()) << name;
  }
  EXPECT_GT(minis, 0);
}

}  // namespace
}  // namespace verbatim

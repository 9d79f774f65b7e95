// Every twin against its golden in one process, since an emulator takes long to load LibTorch.
#include <cstdlib>
#include <string>

#include "golden/check.h"
#include "golden/fresh_run.h"
#include "gtest/gtest.h"
#include "pipeline/catalogue/catalogue.h"

namespace verbatim {
namespace {

constexpr int kQuickSteps = 4;

TEST(Twins, EveryBitIsAsRecorded) {
  int twins = 0;
  for (const auto& [name, text] : BuiltIn().experiments) {
    if (!name.ends_with("_mini")) continue;
    ++twins;
    Trace golden = ReadGolden("golden/" + name + ".textproto").value();
    if (std::getenv("VERBATIM_WHOLE_GOLDENS") == nullptr) KeepFirstSteps(kQuickSteps, golden);
    EXPECT_EQ(CheckAgainst(BuiltInSpec(name).value(), golden), absl::OkStatus()) << name;
  }
  EXPECT_GT(twins, 0);
}

}  // namespace
}  // namespace verbatim

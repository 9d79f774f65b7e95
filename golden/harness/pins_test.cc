// Replays every pin from its own spec, so superseded ones stay guarded: the first two steps by day,
// and all of them under --config=nightly.
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "golden/harness/fresh_run.h"
#include "gtest/gtest.h"
#include "pipeline/spec/catalogue.h"

namespace verbatim {
namespace {

std::vector<std::string> PinNames() {
  std::vector<std::string> names;
  for (const auto& [name, text] : BuiltIn().pins) names.push_back(name);
  return names;
}

class Pin : public testing::TestWithParam<std::string> {};

TEST_P(Pin, Replays) {
  auto pin = ParseTrace(BuiltIn().pins.at(GetParam()), GetParam());
  ASSERT_TRUE(pin.ok()) << pin.status().message();
  ASSERT_TRUE(pin->has_result());
  const bool nightly = std::getenv("VERBATIM_NIGHTLY") != nullptr;
  const char* without_data = std::getenv("VERBATIM_WITHOUT_DATA");
  if (without_data != nullptr && absl::StrContains(without_data, " " + pin->spec().name() + " ")) {
    GTEST_SKIP() << "its data is not in the data directory";
  }
  if (!nightly) KeepFirstSteps(2, *pin);
  const absl::Status verdict = CheckAgainst(pin->spec(), *pin);
  EXPECT_TRUE(verdict.ok()) << verdict.message();
}

INSTANTIATE_TEST_SUITE_P(Shipped, Pin, testing::ValuesIn(PinNames()));

}  // namespace
}  // namespace verbatim

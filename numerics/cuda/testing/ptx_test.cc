// Scans the PTX for any float instruction whose result IEEE 754 does not fix, or that the driver
// may fuse with another.
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/cuda/ptx.h"

namespace verbatim::numerics::cuda {
namespace {

using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using Words = std::set<std::string, std::less<>>;

// Such as "fma.rn.f32".
Words InstructionsOf(std::string_view ptx) {
  Words instructions;
  for (std::string_view line : absl::StrSplit(ptx, '\n')) {
    line = line.substr(0, line.find("//"));
    for (const std::string_view statement : absl::StrSplit(line, absl::ByAnyChar(";{"))) {
      std::vector<std::string_view> words =
          absl::StrSplit(statement, absl::ByAnyChar(" \t"), absl::SkipEmpty());
      if (!words.empty() && words[0].starts_with('@')) words.erase(words.begin());
      if (!words.empty() && absl::ascii_islower(words[0][0])) instructions.emplace(words[0]);
    }
  }
  return instructions;
}

// What is not known to be exact is not.
bool IsExact(std::string_view instruction) {
  const std::vector<std::string> parts = absl::StrSplit(instruction, '.');
  const Words modifiers(parts.begin() + 1, parts.end());
  if (parts[0] == "call") return false;  // Its code may lie elsewhere.
  if (absl::StrContains(instruction, "f16") || modifiers.contains("tf32")) return false;
  if (!modifiers.contains("f32") && !modifiers.contains("f64")) return true;
  for (const char* inexact : {"approx", "full", "ftz", "sat", "rz", "rm", "rp"}) {
    if (modifiers.contains(inexact)) return false;
  }
  if (Words{"add", "sub", "mul", "div", "fma", "rcp", "sqrt"}.contains(parts[0])) {
    return modifiers.contains("rn");
  }
  return Words{"abs", "copysign", "cvt", "ld", "mov", "neg", "selp", "setp", "st"}.contains(
      parts[0]);
}

Words FaultsOf(std::string_view ptx) {
  Words faults = InstructionsOf(ptx);
  std::erase_if(faults, IsExact);
  return faults;
}

Words FaultsOfPlanted(const std::string& target) {
  std::ifstream file("numerics/cuda/testing/" + target + "/planted_fault.ptx");
  EXPECT_TRUE(file.is_open()) << target;
  return FaultsOf(std::string(std::istreambuf_iterator(file), {}));
}

TEST(Ptx, HasOnlyExactFloatInstructions) {
  Words all;
  for (const char* ptx : PtxModules()) {
    EXPECT_THAT(FaultsOf(ptx), IsEmpty());
    EXPECT_THAT(ptx, testing::HasSubstr("\n.version 8.0\n.target sm_80\n"));
    all.merge(InstructionsOf(ptx));
  }
  EXPECT_THAT(all, IsSupersetOf({"fma.rn.f32", "div.rn.f64", "cp.async.ca.shared.global"}));
}

TEST(Ptx, TheScanFindsPlantedFaults) {
  EXPECT_THAT(FaultsOfPlanted("innocent"), IsEmpty());
  EXPECT_THAT(FaultsOfPlanted("contracted"), IsSupersetOf({"mul.f32"}));
  EXPECT_THAT(FaultsOfPlanted("approximate"), IsSupersetOf({"div.full.f32"}));
  EXPECT_THAT(FaultsOfPlanted("flushing"), IsSupersetOf({"mul.rn.ftz.f32"}));
  EXPECT_THAT(FaultsOfPlanted("with_library_calls"),
              IsSupersetOf({"atom.global.add.f32", "ex2.approx.ftz.f32", "max.f32"}));
}

}  // namespace
}  // namespace verbatim::numerics::cuda

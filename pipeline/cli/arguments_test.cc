#include "pipeline/cli/arguments.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

Arguments Parse(std::string_view line) {
  const std::vector<std::string> arguments = absl::StrSplit(line, ' ');
  return Arguments(arguments);
}

std::string Problem(std::string_view line) {
  return std::string(Parse(line).Check({"set", "json", "out"}).message());
}

TEST(ArgumentsTest, FlagsStandAnywhere) {
  const Arguments arguments = Parse("--json run --set a=1 x --set=b=2 --stop-after 3 -- --y");
  EXPECT_EQ(absl::StrJoin(arguments.words(), " "), "run x --y");
  EXPECT_EQ(absl::StrJoin(arguments.All("set"), " "), "a=1 b=2");
  EXPECT_EQ(arguments.Steps("stop_after").value_or(0), 3);
  EXPECT_TRUE(arguments.Check({"json", "set", "stop_after"}).ok());
}

TEST(ArgumentsTest, RefusesMisuse) {
  EXPECT_EQ(Problem("--rerun"), "no flag --rerun here; there are --set, --json, --out");
  EXPECT_EQ(Problem("--out --json"), "--out needs a value: --out PATH");
  EXPECT_EQ(Problem("--out="), "--out needs a value: --out PATH");
  EXPECT_EQ(Problem("--json=no"), "--json takes no value");
  EXPECT_EQ(Problem("--out a --out b"), "--out is given twice");
  for (const char* line : {"--steps 0", "--steps -1", "--steps 1.5", "--steps 99999999999"}) {
    EXPECT_FALSE(Parse(line).Steps("steps").ok()) << line;
  }
}

TEST(ArgumentsTest, AmountsWithUnits) {
  const auto seconds = [](const std::string& text) {
    const std::vector<Unit> units = {{"s", 1}, {"m", 60}, {"min", 60}};
    return Parse("--max_time " + text).Amount("max_time", units).value_or(-1);
  };
  EXPECT_EQ(seconds("90"), 90);
  EXPECT_EQ(seconds("1.5m"), 90);
  EXPECT_EQ(seconds("2min"), 120);
  for (const char* text : {"s", "0", "-1", "1,5m", "5ms", "nan", "inf"})
    EXPECT_EQ(seconds(text), -1);
}

TEST(ArgumentsTest, Sizes) {
  const auto size = [](const std::string& text) {
    return Parse("--max_size " + text).Bytes("max_size", 0).value_or(1);
  };
  EXPECT_EQ(size("0"), 0U);
  EXPECT_EQ(size("500b"), 500U);
  EXPECT_EQ(size("2M"), 2U << 20);
  EXPECT_EQ(size("1.5GiB"), 3U << 29);
  for (const char* text : {"G", "B", "-1", "1,5G", "nan", "1e30", "5X"}) EXPECT_EQ(size(text), 1U);
}

}  // namespace
}  // namespace verbatim

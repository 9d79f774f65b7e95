#include "models/metrics.h"

#include <cmath>
#include <vector>

#include "gtest/gtest.h"

namespace verbatim {
namespace {

double Area(const std::vector<double>& positives, const std::vector<double>& negatives) {
  return AreaUnderRoc(positives, negatives);
}

TEST(AreaUnderRoc, CountsWinsAndHalfOfTheTies) {
  EXPECT_EQ(Area({3, 4}, {2, 1}), 1);
  EXPECT_EQ(Area({1}, {2, 3}), 0);
  EXPECT_EQ(Area({5, 2}, {4, 2, 2, 1}), 6.0 / 8);
}

TEST(AreaUnderRoc, IsUndefinedWithoutBothKinds) {
  EXPECT_TRUE(std::isnan(Area({}, {1})));
  EXPECT_TRUE(std::isnan(Area({1}, {0, NAN})));
}

}  // namespace
}  // namespace verbatim

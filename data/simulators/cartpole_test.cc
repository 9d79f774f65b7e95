#include <array>
#include <cmath>
#include <cstdint>

#include "data/simulator.h"
#include "data/simulators/cartpole.pb.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

class Cart : public testing::Test {
 protected:
  Cart() { data_.MutableExtension(cartpole); }

  Simulator::Outcome Step(std::array<double, 4>& state, int64_t action) const {
    return Open(data_, {})->shape().simulator->Step(state, action);
  }

  Data data_;
};

// Upright and at rest, the pole turns by -600/41 and the cart speeds up by 400/41.
TEST_F(Cart, APushFromRest) {
  std::array<double, 4> state = {};
  EXPECT_EQ(Step(state, 1).reward, 1);
  EXPECT_THAT(state, ElementsAre(0, DoubleNear(8.0 / 41, 1e-15), 0, DoubleNear(-12.0 / 41, 1e-15)));
}

// Newton's laws for the cart and for a rod of length 1, which the solved formulas must satisfy.
TEST_F(Cart, ATiltedStepObeysTheEquationsOfMotion) {
  std::array<double, 4> state = {0.3, -0.5, 0.15, 1.2};
  EXPECT_FALSE(Step(state, 0).ended);
  EXPECT_DOUBLE_EQ(state[0], 0.29);
  EXPECT_DOUBLE_EQ(state[2], 0.174);
  const double push = (state[1] + 0.5) / 0.02;
  const double turn = (state[3] - 1.2) / 0.02;
  EXPECT_NEAR((1.1 * push) + (0.05 * ((turn * std::cos(0.15)) - (1.44 * std::sin(0.15)))), -10,
              1e-12);
  EXPECT_NEAR((2 * turn / 3) + (push * std::cos(0.15)), 9.8 * std::sin(0.15), 1e-12);
}

TEST_F(Cart, TheStepThatEndsItIsRewardedToo) {
  for (std::array<double, 4> state : {std::array{2.39, 1.0, 0.0, 0.0}, {0, 0, -0.2, -0.5}}) {
    const Simulator::Outcome outcome = Step(state, 1);
    EXPECT_TRUE(outcome.ended);
    EXPECT_EQ(outcome.reward, 1);
  }
}

TEST_F(Cart, TrainingEpisodesFollowTheSeedAndTheEpoch) {
  const auto dataset = Open(data_, {});
  const auto start = [&](uint64_t seed, int64_t epoch) {
    return Values<float>(dataset->TrainingBatch(std::array<int64_t, 1>{3}, seed, epoch), "starts");
  };
  EXPECT_THAT(start(1, 1), testing::Each(testing::FloatNear(0, 0.05F)));
  EXPECT_EQ(start(1, 1), start(1, 1));
  EXPECT_NE(start(1, 1), start(2, 1));
  EXPECT_NE(start(1, 1), start(1, 2));
  EXPECT_NE(start(42, 1), Row<float>(*dataset, Split::kValidation, 3, "starts"));
}

}  // namespace
}  // namespace verbatim

// The orderings against cases worked by hand. Two shards keep four examples each and take two in a
// step. A gradient is one number, so "the dot product is at most 0" means "the signs do not agree".
#include "pipeline/train/example_balancer.h"

#include <array>
#include <cstdint>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;

constexpr std::array<float, 8> kGradients = {3, 1, 2, 5, 4, 1, 0, 2};

// Runs an epoch, and gives the order of the next: shard 0, then shard 1.
std::vector<int64_t> OrderAfter(int64_t epoch, ExampleBalancer& balancer) {
  for (const int64_t step : {(2 * epoch) - 1, 2 * epoch}) {
    std::vector<float> gradients;
    for (const int64_t shard : {0, 1}) {
      for (const int64_t example : balancer.Examples(step, shard))
        gradients.push_back(kGradients[example]);
    }
    balancer.Observe(step, gradients);
  }
  std::vector<int64_t> order;
  for (const int64_t shard : {0, 1}) {
    for (const int64_t step : {(2 * epoch) + 1, (2 * epoch) + 2}) {
      for (const int64_t example : balancer.Examples(step, shard)) order.push_back(example);
    }
  }
  return order;
}

TEST(ExampleBalancer, CdGrab) {
  ExampleBalancer balancer(Training::CD_GRAB, {2, 4, 2, 1});
  // (0, 1): z = 2, S = 0 -> 2, so 0 goes first.     (4, 5): z = 3, S = 2 -> -1, so 5 goes first.
  // (2, 3): z = -3, S = -1 -> 2, so 3 goes first.   (6, 7): z = -2, S = 2 -> 0, so 6 goes first.
  EXPECT_THAT(OrderAfter(1, balancer), ElementsAre(0, 3, 2, 1, 5, 6, 7, 4));
  // (0, 3): z = -2, S = 0 -> -2.   (5, 6): z = 1, S -> -1.   (2, 1): z = 1, S -> 0.
  // (7, 4): z = -2, S -> -2. The first of each pair goes first.
  EXPECT_THAT(OrderAfter(2, balancer), ElementsAre(0, 2, 1, 3, 5, 7, 4, 6));
}

TEST(ExampleBalancer, PairBalance) {
  ExampleBalancer balancer(Training::PAIR_BALANCE, {2, 4, 2, 1});
  // Shard 0: z = 2, S -> 2; z = -3, S -> -1.   Shard 1: z = 3, S -> 3; z = -2, S -> 1.
  EXPECT_THAT(OrderAfter(1, balancer), ElementsAre(0, 2, 3, 1, 4, 6, 7, 5));
}

TEST(ExampleBalancer, Grab) {
  ExampleBalancer balancer(Training::GRAB, {2, 4, 2, 1});
  // Shard 0: S goes 3, 2, 0, 5: first, last, last, first.   Shard 1: 4, 3, 3, 1: first, last,
  // first, last.
  EXPECT_THAT(OrderAfter(1, balancer), ElementsAre(0, 3, 2, 1, 4, 6, 7, 5));
  // Less the means 2.75 and 1.75. Shard 0: z = 0.25, 2.25, -0.75, -1.75 and S goes 0.25, -2, -1.25,
  // 0.5. Shard 1: z = 2.25, -1.75, 0.25, -0.75 and S goes 2.25, 0.5, 0.25, -0.5.
  EXPECT_THAT(OrderAfter(2, balancer), ElementsAre(0, 1, 2, 3, 4, 6, 5, 7));
}

TEST(ExampleBalancer, RefusesAnOrderThatWouldLeaveTheData) {
  ExampleBalancer balancer(Training::CD_GRAB, {2, 4, 2, 1});
  balancer.Observe(1, std::vector<float>{3, 1, 4, 1});
  Arrays state;
  balancer.Export(state);
  EXPECT_EQ(balancer.Check(state, 1), absl::OkStatus());
  for (const char* name : {"order/current", "order/next", "order/in_front"}) {
    Arrays damaged = state;
    std::vector<int64_t> values(state[name].values<int64_t>().begin(),
                                state[name].values<int64_t>().end());
    values[0] = 99;
    damaged[name] = Array::Of(values, state[name].shape);
    EXPECT_FALSE(balancer.Check(damaged, 1).ok()) << name;
  }
}

}  // namespace
}  // namespace verbatim

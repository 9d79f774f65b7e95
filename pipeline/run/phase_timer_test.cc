#include "pipeline/run/phase_timer.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>

#include "gtest/gtest.h"

namespace verbatim {
namespace {

int64_t now_ns = 0;
int64_t Clock() { return now_ns; }

void Spend(PhaseTimer& timer, Phase phase, int64_t ns) {
  const PhaseScope scope(&timer, phase);
  now_ns += ns;
}

TEST(PhaseTimerTest, NestedTimeCountsOnceAndSegmentsAddUp) {
  PhaseTimer timer(/*detailed=*/false, Clock);
  {
    const PhaseScope scope(&timer, Phase::kValidation);
    now_ns += 1'000'000'000;
    Spend(timer, Phase::kDataset, 250'000'000);
    Spend(timer, Phase::kDataset, 250'000'000);
  }
  RankProfile profile = timer.Profile(0);
  EXPECT_EQ(profile.event_size(), 0);
  for (const int rank : {0, 1}) {
    AddTotals(timer.Profile(rank).total(), *profile.mutable_total());
  }
  ASSERT_EQ(profile.total_size(), 4);
  EXPECT_EQ(profile.total(0).phase(), "dataset");
  EXPECT_EQ(profile.total(0).calls(), 4);
  EXPECT_EQ(profile.total(0).seconds(), 1);
  EXPECT_FALSE(profile.total(0).has_peak_bytes());
  EXPECT_EQ(profile.total(1).seconds(), 2);
  EXPECT_EQ(profile.total(3).rank(), 1);
  EXPECT_EQ(profile.total(3).seconds(), 1);
}

TEST(PhaseTimerTest, APeakBelongsToItsScopeAndThoseAroundIt) {
  constexpr int64_t kBytes = 64 << 20;
  PhaseTimer timer(/*detailed=*/true, Clock);
  {
    const PhaseScope outer(&timer, Phase::kValidation);
    {
      const PhaseScope inner(&timer, Phase::kDataset);
      void* memory =
          mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      std::memset(memory, 1, kBytes);
      munmap(memory, kBytes);
    }
    Spend(timer, Phase::kCommunication, 1);
  }
  const RankProfile profile = timer.Profile(0);
  ASSERT_EQ(profile.total_size(), 3);
  EXPECT_GT(profile.total(0).rise_bytes(), kBytes * 3 / 4);
  EXPECT_LT(profile.total(1).peak_bytes(), profile.total(0).peak_bytes() - (kBytes * 3 / 4));
  EXPECT_EQ(profile.total(2).peak_bytes(), profile.total(0).peak_bytes());
}

TEST(PhaseTimerTest, ADevicesPeakIsResetForEachScope) {
  PhaseTimer timer(/*detailed=*/true, Clock);
  MemoryGauge::Reading device = {100, 900};
  timer.set_device_gauge([&] { return std::exchange(device, {device.bytes, device.bytes}); });
  {
    const PhaseScope scope(&timer, Phase::kForwardBackward);
    device = {150, 400};
  }
  Spend(timer, Phase::kOptimizer, 1);
  const RankProfile profile = timer.Profile(0);
  EXPECT_EQ(profile.total(0).device_peak_bytes(), 400);
  EXPECT_EQ(profile.total(0).device_rise_bytes(), 300);
  EXPECT_EQ(profile.total(1).device_peak_bytes(), 150);
  EXPECT_EQ(profile.total(1).device_rise_bytes(), 0);
}

TEST(PhaseTimerTest, OfManyShortCallsItKeepsTheFirstAndTheLongest) {
  constexpr int kCalls = 500000;
  // Each look at this clock takes time, and so does reading the memory.
  PhaseTimer timer(/*detailed=*/true, [] { return now_ns += 1000; });
  for (int i = 0; i < kCalls; ++i) {
    Spend(timer, i == kCalls / 2 ? Phase::kCheckpoint : Phase::kOptimizer, i == kCalls / 2 ? 9 : 0);
  }
  const RankProfile profile = timer.Profile(0);
  EXPECT_EQ(profile.total(0).calls(), kCalls - 1);
  ASSERT_EQ(profile.event_size(), 2 * PhaseTimer::kEventsOfEachKind);
  int checkpoints = 0;
  int gauged = 0;
  for (const PhaseEvent& event : profile.event()) {
    checkpoints += event.phase() == "checkpoint" && event.has_peak_bytes() ? 1 : 0;
    gauged += event.has_peak_bytes() ? 1 : 0;
  }
  EXPECT_EQ(checkpoints, 1);
  EXPECT_LT(gauged, profile.event_size() / 100);
}

}  // namespace
}  // namespace verbatim

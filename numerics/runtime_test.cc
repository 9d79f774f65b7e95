// The thread pool and the buffers.
#include "numerics/runtime.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <latch>
#include <new>
#include <vector>

#include "gtest/gtest.h"
#include "numerics/buffer.h"
#include "numerics/parallel.h"
#include "numerics/random.h"

namespace verbatim::numerics {
namespace {

TEST(Parallel, EveryTaskRunsOnceEvenWhenNested) {
  for (const int threads : {1, 2, 5}) {
    SetThreads(threads);
    for (int64_t count = 0; count < 200; ++count) {
      std::vector<std::atomic<int>> runs(3 * count);
      ParallelFor(count,
                  [&](int64_t i) { ParallelFor(3, [&](int64_t j) { ++runs[(3 * i) + j]; }); });
      ASSERT_EQ(std::count(runs.begin(), runs.end(), 1), 3 * count);
    }
  }
}

// Never returns unless that many threads take a task each.
bool RunsAtTheSameTime(int tasks) {
  std::latch all_started(tasks);
  std::atomic<int> passed = 0;
  ParallelRanges(tasks, 1 << 20, [&](int64_t begin, int64_t end) {
    all_started.arrive_and_wait();
    passed += static_cast<int>(end - begin);
  });
  return passed == tasks;
}

TEST(Parallel, TasksRunAtTheSameTime) {
  SetThreads(4);
  EXPECT_TRUE(RunsAtTheSameTime(4));
}

TEST(Parallel, ThePoolFollowsASourceOfThreads) {
  static int wanted = 0;
  SetThreadSource([] { return wanted; });
  for (const int threads : {2, 5, 3}) {
    wanted = threads;
    EXPECT_EQ(Threads(), threads);
    EXPECT_TRUE(RunsAtTheSameTime(threads));
  }
  SetThreads(2);
  EXPECT_EQ(Threads(), 2);
}

#ifndef __SANITIZE_THREAD__  // It allows no threads in the child of a process with threads.
TEST(Parallel, AForkedChildHasThreadsOfItsOwn) {
  SetThreads(3);
  ASSERT_TRUE(RunsAtTheSameTime(3));
  const pid_t child = fork();
  if (child == 0) _exit(RunsAtTheSameTime(3) && AllocateFloats(1 << 20) != nullptr ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

TEST(Isa, AnAbsentOneIsRefused) {
  EXPECT_EQ(AvailableIsas().back(), "scalar");
  EXPECT_FALSE(SetIsa("mmx"));
  EXPECT_EQ(Isa(), AvailableIsas().front());
}

TEST(Buffers, NeverOverlapAndAreAllReturned) {
  const int64_t left = BufferBytesLeft();
  const RandomStream stream({});
  struct Held {
    FloatBuffer buffer = {nullptr, FreeBuffer};
    int64_t count = 0;
    float mark = 0;
  };
  std::vector<Held> held(20);
  for (uint64_t i = 0; i < 600; ++i) {
    Held& slot = held[stream.Below(2 * i, held.size())];
    ASSERT_EQ(std::count(slot.buffer.get(), slot.buffer.get() + slot.count, slot.mark), slot.count);
    slot.count = static_cast<int64_t>(stream.Below((2 * i) + 1, 50'000));
    slot.buffer = AllocateFloats(slot.count);
    slot.mark = static_cast<float>(i);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(slot.buffer.get()) % 64, 0);
    std::fill_n(slot.buffer.get(), slot.count, slot.mark);
  }
  EXPECT_LT(BufferBytesLeft(), left);
  held.clear();
  EXPECT_EQ(BufferBytesLeft(), left);
  EXPECT_THROW(AllocateBuffer(SIZE_MAX), std::bad_alloc);
}

}  // namespace
}  // namespace verbatim::numerics

// Runs that are stopped, killed and started together. Children are forked and not executed, because
// loading LibTorch would take longer than all their work.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <functional>
#include <iterator>
#include <new>
#include <random>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/time/clock.h"
#include "pipeline/run/stored_runs.h"
#include "tests/robustness/faults.h"
#include "tests/robustness/fixture.h"

namespace verbatim {
namespace {

RunInfo Latest(Store& store) {
  const auto runs = FindRuns(store, "");
  return runs.ok() && !runs->empty() ? runs->front() : RunInfo();
}

using ProcessTest = MiniRunTest;

constexpr int kKilled = -1;

// Zeroed memory that children share with their parent.
template <typename T>
T& Shared() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ABSL_PCHECK(memory != MAP_FAILED);
  return *new (memory) T();
}

pid_t Fork(const std::function<bool()>& body) {
  const pid_t pid = fork();
  ABSL_PCHECK(pid >= 0);
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  _exit(body() ? 0 : 1);
}

// 0 if the body returned true, or kKilled.
int Wait(pid_t pid) {
  int status = 0;
  ABSL_PCHECK(waitpid(pid, &status, 0) == pid);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL ? kKilled : status;
}

void KillSelfAfter(absl::Duration delay) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec when{{}, absl::ToTimespec(delay)};
  ABSL_PCHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
              timer_settime(timer, 0, &when, nullptr) == 0);
}

TEST_F(ProcessTest, StoppedAndResumedAtEveryStepOfTwoEpochs) {
  const int64_t steps = 2 * unbroken_.steps_per_epoch();
  for (int64_t step = 1; step <= steps; ++step) {
    options_.stop_after = step;
    const RunOutcome outcome = Must(TryRun());
    ASSERT_EQ(outcome.resumed_from, step - 1);
    ASSERT_EQ(outcome.steps_computed, 1);
  }
  options_.stop_after.reset();
  const RunOutcome last = Must(TryRun());
  EXPECT_EQ(last.steps_computed, unbroken_.total_steps() - steps);
  ExpectRight(last);
  EXPECT_THAT(warnings_, testing::IsEmpty());
}

// Every other kill comes at a seeded call that changes the disk, so that each part of a write is
// hit. The rest come from a timer, a seeded time after a seeded step, and land anywhere.
TEST_F(ProcessTest, KilledAt200SeededMoments) {
  struct Progress {
    std::atomic<int64_t> resumed_from;
    std::atomic<int64_t> step;
  };
  auto& progress = Shared<Progress>();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the moments must repeat.
  constexpr int64_t kEvery = 3;
  options_.checkpoint_every = kEvery;
  int kills = 0;
  int resumes = 0;
  int runs = 0;
  for (; kills < 200; ++runs) {
    directory_ = NewTestDirectory();
    for (int status = kKilled; status == kKilled;) {
      Store store = OpenStore();
      const RunInfo stored = Latest(store);
      const bool by_timer = kills % 2 == 0;
      const int64_t fatal_step = stored.steps_done() + 1 + static_cast<int64_t>(random() % 16);
      const absl::Duration delay = absl::Microseconds(1 + (random() % 3000));
      auto calls_left = 1 + (random() % 150);
      progress.resumed_from = -1;
      progress.step = 0;
      status = Wait(Fork([&] {
        const ScopedFaults faults(
            [&](Call) { return !by_timer && --calls_left == 0 ? raise(SIGKILL) : 0; });
        options_.on_start = [&](const Trainer& trainer) {
          progress.resumed_from = trainer.steps_done();
          return absl::OkStatus();
        };
        options_.on_step = [&](const Trainer& trainer, const StepTimes&) {
          progress.step = trainer.steps_done();
          if (by_timer && progress.step == fatal_step) KillSelfAfter(delay);
          return absl::OkStatus();
        };
        return IsUnbroken(Must(TryRun()).run) && warnings_.empty();
      }));
      ASSERT_THAT(status, testing::AnyOf(0, kKilled)) << "after " << kills << " kills";
      kills += status == kKilled ? 1 : 0;
      if (progress.resumed_from >= 0) {
        ASSERT_EQ(progress.resumed_from, stored.steps_done());
        resumes += stored.steps_done() > 0 ? 1 : 0;
      }
      // No checkpoint that the child had got past is lost.
      ASSERT_GE(Latest(store).steps_done(), (progress.step - 1) / kEvery * kEvery);
    }
    const RunOutcome hit = Must(TryRun());
    EXPECT_EQ(hit.origin, RunOrigin::kLocalCache);
    ExpectRight(hit);
    ExpectSoundStore();
  }
  EXPECT_GE(resumes, 150);
  EXPECT_THAT(warnings_, testing::IsEmpty());
  RecordProperty("kills", kills);
  RecordProperty("resumes", resumes);
  RecordProperty("runs", runs);
}

TEST_F(ProcessTest, EightRunsOneKilledWithGcRunningDoTheWorkOnce) {
  struct Counts {
    std::atomic<int> waiting;
    std::atomic<int> steps;
    std::atomic<int> collections;
    std::atomic<bool> done;
  };
  auto& counts = Shared<Counts>();
  const pid_t collector = Fork([&] {
    Store store = OpenStore();
    GcOptions everything;
    everything.max_bytes = 0;
    for (; !counts.done; ++counts.collections) {
      Must(CollectGarbage(store.local(), everything));
      absl::SleepFor(absl::Microseconds(200));
    }
    return true;
  });

  options_.checkpoint_every = 8;
  options_.on_wait = [&] { ++counts.waiting; };
  options_.on_step = [&](const Trainer&, const StepTimes&) {
    if (++counts.steps != 21) return absl::OkStatus();
    const int collections = counts.collections;
    while (counts.waiting < 7 || counts.collections < collections + 2) {
      absl::SleepFor(absl::Milliseconds(1));
    }
    raise(SIGKILL);
    return absl::OkStatus();
  };
  std::vector<pid_t> runs(8);
  for (pid_t& pid : runs) {
    pid = Fork([&] {
      ExpectRight(Must(TryRun()));
      EXPECT_THAT(warnings_, testing::IsEmpty());
      return !HasFailure();
    });
  }
  std::vector<int> statuses;
  std::ranges::transform(runs, std::back_inserter(statuses), Wait);
  counts.done = true;
  EXPECT_EQ(Wait(collector), 0);
  EXPECT_THAT(statuses, testing::UnorderedElementsAre(kKilled, 0, 0, 0, 0, 0, 0, 0));
  // Only steps 17 to 21 are taken twice.
  EXPECT_EQ(counts.steps, unbroken_.total_steps() + 5);
  ExpectSoundStore();
}

}  // namespace
}  // namespace verbatim

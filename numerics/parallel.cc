#include "numerics/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "numerics/runtime.h"

namespace verbatim::numerics {
namespace {

// Ops follow each other within microseconds, sooner than a sleeping thread wakes. So a thread first
// spins, then yields to whoever else needs its core, and only then sleeps.
constexpr int kSpins = 2000;
constexpr int kYields = 2000;
// Less work than this is not worth handing to another thread.
constexpr int64_t kTaskFloats = 16384;

thread_local bool inside_task = false;

void Relax(int64_t attempt) {
  if (attempt >= kSpins) {
    std::this_thread::yield();
    return;
  }
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class Pool {
 public:
  explicit Pool(int threads) {
    for (int i = 1; i < threads; ++i) workers_.emplace_back([this] { Work(); });
  }

  ~Pool() {
    closing_ = true;
    Wake();
    for (std::thread& worker : workers_) worker.join();
  }

  void Run(int64_t count, absl::FunctionRef<void(int64_t)> task) {
    task_ = &task;
    count_ = count;
    unfinished_ = count;
    unclaimed_ = count;
    Wake();
    RunTasks();
    for (int64_t attempt = 0; unfinished_ != 0; ++attempt) Relax(attempt);
  }

 private:
  void Wake() {
    ++generation_;
    generation_.notify_all();
  }

  // A claimed task keeps Run() from returning, so task_ and count_ are safe to read after a claim.
  void RunTasks() {
    inside_task = true;
    for (int64_t left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      (*task_)(count_ - left);
      --unfinished_;
      left = unclaimed_;
    }
    inside_task = false;
  }

  void Work() {
    ResetFloatingPoint();
    while (true) {
      const int seen = generation_;
      if (closing_) return;
      RunTasks();
      for (int i = 0; i < kSpins + kYields && generation_ == seen; ++i) Relax(i);
      generation_.wait(seen);
    }
  }

  const absl::FunctionRef<void(int64_t)>* task_ = nullptr;
  int64_t count_ = 0;
  alignas(64) std::atomic<int64_t> unclaimed_ = 0;
  alignas(64) std::atomic<int64_t> unfinished_ = 0;
  alignas(64) std::atomic<int> generation_ = 0;
  std::atomic<bool> closing_ = false;
  std::vector<std::thread> workers_;
};

struct Shared {
  std::mutex in_use;
  std::atomic<int> threads = AvailableProcessors();
  std::unique_ptr<Pool> pool;  // Started by the first parallel call.
};

Shared& GetShared() {
  static auto* shared = new Shared;
  return *shared;
}

}  // namespace

int AvailableProcessors() {
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(count, 1, kMaxThreads);
}

void SetThreads(int threads) {
  if (threads < 1 || threads > kMaxThreads) throw std::out_of_range("the number of threads");
  Shared& shared = GetShared();
  const std::scoped_lock lock(shared.in_use);
  shared.pool.reset();
  shared.threads = threads;
}

int Threads() { return GetShared().threads; }

int UsableThreads() { return inside_task ? 1 : Threads(); }

void ResetFloatingPoint() { std::fesetenv(FE_DFL_ENV); }

void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  if (count > 1 && UsableThreads() > 1) {
    Shared& shared = GetShared();
    if (const std::unique_lock lock(shared.in_use, std::try_to_lock); lock.owns_lock()) {
      if (shared.pool == nullptr) shared.pool = std::make_unique<Pool>(shared.threads);
      shared.pool->Run(count, task);
      return;
    }
  }
  for (int64_t i = 0; i < count; ++i) task(i);
}

void ParallelRanges(int64_t count, int64_t item_floats,
                    absl::FunctionRef<void(int64_t begin, int64_t end)> range) {
  if (count == 0) return;
  const int64_t most = std::min(count, int64_t{4} * UsableThreads());
  const int64_t tasks = std::clamp(count * item_floats / kTaskFloats, int64_t{1}, most);
  ParallelFor(tasks, [&](int64_t i) { range(count * i / tasks, count * (i + 1) / tasks); });
}

}  // namespace verbatim::numerics

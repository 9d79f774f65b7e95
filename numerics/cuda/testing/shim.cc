#include "numerics/cuda/testing/shim.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

// Leaves this stack's pointer in *from, and goes on where the stack `to` left off. swapcontext()
// would make a system call each time, and a kernel switches millions of times.
extern "C" void SwitchStacks(void** from, void* to);
asm(R"(
  .text
  .hidden SwitchStacks
SwitchStacks:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
)");

namespace verbatim::numerics::cuda {
namespace {

constexpr int kMostThreads = 1024;
constexpr int kSavedRegisters = 6;

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
  size_t batch;
};

struct Fibre {
  alignas(16) std::array<void*, 4096 + 8> stack;  // Not a power of two, for the cache's sake.
  void* top;
  bool ended;
  uint64_t offer;
  std::vector<Copy> copies;
  size_t batches;
};

struct Barrier {
  int waiting = 0;
  int64_t passes = 0;
};

std::array<Fibre, kMostThreads> fibres;
std::array<Barrier, kMostThreads> barriers_by_first_lane;
Barrier block_barrier;
void* scheduler = nullptr;
void (*running_kernel)(const void*) = nullptr;
const void* running_argument = nullptr;
int64_t progress = 0;

[[noreturn]] void Fail(const char* problem) {
  std::fprintf(stderr, "block %u of a kernel: %s\n", blockIdx.x, problem);
  std::abort();
}

void Yield() { SwitchStacks(&fibres[threadIdx.x].top, scheduler); }

// The last to come yields too, so that the order of turns decides who goes on first.
void WaitAt(Barrier& barrier, int members) {
  const int64_t passes = barrier.passes;
  ++progress;
  if (++barrier.waiting == members) barrier = {0, passes + 1};
  do Yield();
  while (barrier.passes == passes);
}

void Start() {
  running_kernel(running_argument);
  fibres[threadIdx.x].ended = true;
  ++progress;
  Yield();
}

std::vector<unsigned> InOrder(unsigned count, Order order) {
  static std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order == Order::kFalling) std::ranges::reverse(numbers);
  if (order == Order::kShuffled) std::ranges::shuffle(numbers, random);
  return numbers;
}

void RunBlock(const std::vector<unsigned>& turns) {
  for (const unsigned thread : turns) {
    Fibre& fibre = fibres[thread];
    void** entry = &fibre.stack.back() - 1;  // Returning there leaves the stack as a call would.
    *entry = reinterpret_cast<void*>(Start);
    fibre.top = static_cast<void*>(entry - kSavedRegisters);
    fibre.ended = false;
    fibre.copies.clear();
  }
  for (bool unfinished = true; unfinished;) {
    const int64_t before = progress;
    unfinished = false;
    for (const unsigned thread : turns) {
      if (fibres[thread].ended) continue;
      threadIdx.x = thread;
      SwitchStacks(&scheduler, fibres[thread].top);
      unfinished = unfinished || !fibres[thread].ended;
    }
    if (unfinished && progress == before) Fail("some threads wait for others that never come");
  }
}

}  // namespace

void RunOnHost(void (*kernel)(const void*), const void* argument, unsigned blocks, unsigned threads,
               Order order) {
  if (threads > kMostThreads) Fail("it has too many threads");
  running_kernel = kernel;
  running_argument = argument;
  gridDim.x = blocks;
  blockDim.x = threads;
  const std::vector<unsigned> turns = InOrder(threads, order);
  for (const unsigned block : InOrder(blocks, order)) {
    blockIdx.x = block;
    RunBlock(turns);
  }
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void __syncthreads() { WaitAt(block_barrier, static_cast<int>(blockDim.x)); }

void __syncwarp(unsigned members) {
  if ((members >> (threadIdx.x % 32)) % 2 == 0) Fail("a lane is not among its own mask's");
  WaitAt(barriers_by_first_lane[(threadIdx.x / 32 * 32) + std::countr_zero(members)],
         std::popcount(members));
}
// NOLINTEND(bugprone-reserved-identifier)

void StartCopy(SharedAddress address, const float* from, size_t bytes) {
  if ((address | std::bit_cast<int64_t>(from)) % bytes != 0) Fail("a copy is not aligned");
  void* to = std::bit_cast<void*>(address);
  std::memset(to, -1, bytes);
  fibres[threadIdx.x].copies.push_back({to, from, bytes, fibres[threadIdx.x].batches});
}

void EndBatchOfCopies() { ++fibres[threadIdx.x].batches; }

void WaitForCopies(size_t latest) {
  Fibre& fibre = fibres[threadIdx.x];
  std::erase_if(fibre.copies, [&](const Copy& copy) {
    const bool due = copy.batch + latest < fibre.batches;
    if (due) std::memcpy(copy.to, copy.from, copy.bytes);
    return due;
  });
}

uint64_t Exchange(unsigned members, uint64_t value, int distance) {
  const unsigned other = threadIdx.x ^ distance;
  if ((members >> (other % 32)) % 2 == 0) Fail("a shuffle reads a lane outside its mask");
  fibres[threadIdx.x].offer = value;
  __syncwarp(members);
  value = fibres[other].offer;
  __syncwarp(members);
  return value;
}

}  // namespace verbatim::numerics::cuda

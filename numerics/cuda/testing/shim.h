// As much of CUDA C++ as the kernels use, so that their very source runs on the host.
//
// Blocks run one after another. Each thread of a block is a fibre, which runs until it waits at a
// barrier or a shuffle. That checks indices, orders of operations and missing barriers, but says
// nothing of NVIDIA's compilers.
#ifndef VERBATIM_NUMERICS_CUDA_TESTING_SHIM_H_
#define VERBATIM_NUMERICS_CUDA_TESTING_SHIM_H_

#include <cstdint>
#include <cstring>

namespace verbatim::numerics::cuda {

// In which blocks run, and the threads of a block take turns.
enum class Order : uint8_t { kRising, kFalling, kShuffled };

void RunOnHost(void (*kernel)(const void*), const void* argument, unsigned blocks, unsigned threads,
               Order order);

struct Index {
  unsigned x = 0;
};
inline Index threadIdx, blockIdx, blockDim, gridDim;

// Once all of `members` have offered a value, it returns that of the lane `distance` away.
uint64_t Exchange(unsigned members, uint64_t value, int distance);

// As in kernels/product_tile.h. A copy spoils its destination at once, and fills it only when it is
// waited for.
using SharedAddress = int64_t;
inline SharedAddress AddressInShared(float* shared) { return reinterpret_cast<int64_t>(shared); }
void StartCopy(SharedAddress address, const float* from, size_t bytes);
template <int kBytes>
void StartCopy(bool wanted, SharedAddress to, const float* from) {
  if (wanted) StartCopy(to, from, kBytes);
}
void EndBatchOfCopies();
void WaitForCopies(size_t latest);
template <int kLatest>
void WaitForCopies() {
  WaitForCopies(kLatest);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void __syncthreads();
void __syncwarp(unsigned members);

template <typename T>
T __shfl_xor_sync(unsigned members, T value, int distance) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = Exchange(members, bits, distance);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static
// NOLINTEND(bugprone-reserved-identifier)

// Then every kernel is a function of one address.
#define VERBATIM_BY_REFERENCE &  // NOLINT(bugprone-macro-parentheses)

}  // namespace verbatim::numerics::cuda

#endif  // VERBATIM_NUMERICS_CUDA_TESTING_SHIM_H_

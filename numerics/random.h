// Counter-based random numbers. A value is a function of its address, so there is no cursor for a
// checkpoint to save or for threads to share.
#ifndef VERBATIM_NUMERICS_RANDOM_H_
#define VERBATIM_NUMERICS_RANDOM_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace verbatim::numerics {

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
std::array<uint32_t, 4> Philox(std::array<uint32_t, 4> counter, uint64_t key);

// Results depend on these values: add new ones, change none.
enum class Purpose : uint8_t {
  kInitialWeights = 1,
  kShuffle = 2,
  kTraining = 3,
  kValidation = 4,
  kGeneratedData = 5,
  kSampling = 6,
  kSplit = 7,
  kAugmentation = 8,
};

struct RandomAddress {
  uint64_t seed = 0;
  Purpose purpose = Purpose::kInitialWeights;
  uint64_t step = 0;
  uint64_t item = 0;  // The example or shard.
  uint32_t draw = 0;  // Tells apart several uses at one step and item.
};

// The endless sequence of values at one address.
class RandomStream {
 public:
  explicit RandomStream(const RandomAddress& address);

  std::array<uint32_t, 4> Block(uint64_t index) const;
  // From block `index`: a value in [0, bound), and one in [0, 1).
  uint64_t Below(uint64_t index, uint64_t bound) const;
  double Unit(uint64_t index) const;

  // Value i comes from block i / 4.
  void FillUniform(float low, float high, std::span<float> out) const;
  void FillNormal(double mean, double deviation, std::span<float> out) const;
  // Ones with this probability, else zeros.
  void FillBernoulli(double probability, std::span<float> out) const;

  // Block `index` is Philox of the counter (index, item) under this key.
  uint64_t key() const { return key_; }
  uint64_t item() const { return item_; }

 private:
  uint64_t key_;
  uint64_t item_;
};

// A shuffle of 0 to size - 1 that is computed where it is read. Making one costs about as much as
// reading the square root of its size, so keep it.
class Permutation {
 public:
  Permutation(int64_t size, const RandomAddress& address);
  int64_t operator[](int64_t position) const;
  // The values at `count` positions from `first` on, several times faster than one by one.
  std::vector<int64_t> Slice(int64_t first, int64_t count) const;

 private:
  uint64_t Scramble(uint64_t value) const;

  uint64_t size_;
  int half_bits_;
  std::vector<uint32_t> rounds_;  // Each round's function of a half, as a table.
};

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_RANDOM_H_

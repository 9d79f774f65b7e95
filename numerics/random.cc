#include "numerics/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "absl/numeric/int128.h"
#include "numerics/elementary.h"
#include "numerics/parallel.h"

namespace verbatim::numerics {
namespace {

using Words = std::array<uint32_t, 4>;
using Floats = std::array<float, 4>;

constexpr uint64_t kFeistelRounds = 8;

uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t High(uint64_t value) { return static_cast<uint32_t>(value >> 32); }
uint64_t FirstHalf(const Words& words) { return words[0] | (uint64_t{words[1]} << 32); }

template <typename Convert>
void Fill(const RandomStream& stream, std::span<float> out, Convert convert) {
  const int64_t size = std::ssize(out);
  ParallelRanges(DivideUp(size, 4), 64, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const Floats values = convert(stream.Block(block));
      std::copy_n(values.begin(), std::min<int64_t>(4, size - (4 * block)), &out[4 * block]);
    }
  });
}

}  // namespace

Words Philox(Words counter, uint64_t key) {
  uint32_t key_low = Low(key);
  uint32_t key_high = High(key);
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * counter[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * counter[2];
    counter = {High(second) ^ counter[1] ^ key_low, Low(second),
               High(first) ^ counter[3] ^ key_high, Low(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return counter;
}

RandomStream::RandomStream(const RandomAddress& address)
    : key_(FirstHalf(Philox({static_cast<uint32_t>(address.purpose), address.draw,
                             Low(address.step), High(address.step)},
                            address.seed))),
      item_(address.item) {}

Words RandomStream::Block(uint64_t index) const {
  return Philox({Low(index), High(index), Low(item_), High(item_)}, key_);
}

uint64_t RandomStream::Below(uint64_t index, uint64_t bound) const {
  return absl::Uint128High64(absl::uint128(FirstHalf(Block(index))) * bound);
}

double RandomStream::Unit(uint64_t index) const {
  return static_cast<double>(FirstHalf(Block(index)) >> 11) * 0x1p-53;
}

void RandomStream::FillUniform(float low, float high, std::span<float> out) const {
  Fill(*this, out, [=](const Words& words) {
    Floats values;
    for (int i = 0; i < 4; ++i) {
      values[i] = low + ((high - low) * (static_cast<float>(words[i] >> 8) * 0x1p-24F));
    }
    return values;
  });
}

void RandomStream::FillNormal(double mean, double deviation, std::span<float> out) const {
  Fill(*this, out, [=](const Words& words) {
    Floats values;
    for (int i = 0; i < 4; i += 2) {  // Box and Muller's method.
      const double radius = deviation * std::sqrt(-2 * Log((words[i] + 0.5) * 0x1p-32));
      const double angle = words[i + 1] * 0x1p-31;
      values[i] = static_cast<float>(mean + (radius * CosPi(angle)));
      values[i + 1] = static_cast<float>(mean + (radius * SinPi(angle)));
    }
    return values;
  });
}

void RandomStream::FillBernoulli(double probability, std::span<float> out) const {
  const auto threshold = static_cast<uint64_t>(probability * 0x1p32);
  Fill(*this, out, [=](const Words& words) {
    Floats values;
    for (int i = 0; i < 4; ++i) values[i] = static_cast<float>(words[i] < threshold);
    return values;
  });
}

Permutation::Permutation(int64_t size, const RandomAddress& address)
    // Halves narrower than four bits mix too little.
    : size_(size), half_bits_(std::max(4, (std::bit_width(size_ - 1) + 1) / 2)) {
  const RandomStream stream(address);
  for (uint64_t round = 0; round < kFeistelRounds; ++round) {
    for (uint64_t half = 0; half < uint64_t{1} << half_bits_; ++half) {
      rounds_.push_back(stream.Block((round << 32) | half)[0]);
    }
  }
}

// A Feistel network permutes the next power of four; values beyond the size go through it again.
int64_t Permutation::operator[](int64_t position) const {
  const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
  uint64_t value = position;
  do {
    uint64_t left = value >> half_bits_;
    uint64_t right = value & mask;
    for (uint64_t round = 0; round < kFeistelRounds; ++round) {
      left = std::exchange(right, (left + rounds_[(round << half_bits_) | right]) & mask);
    }
    value = (left << half_bits_) | right;
  } while (value >= size_);
  return static_cast<int64_t>(value);
}

}  // namespace verbatim::numerics

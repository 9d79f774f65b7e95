#include "numerics/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/numeric/int128.h"
#include "numerics/elementary.h"
#include "numerics/inline.h"
#include "numerics/parallel.h"
#include "numerics/philox.h"
#include "numerics/routines.h"

namespace verbatim::numerics {
namespace {

using Words = std::array<uint32_t, 4>;
using philox::High;
using philox::Low;

constexpr uint64_t kFeistelRounds = 8;

uint64_t FirstHalf(const Words& words) { return words[0] | (uint64_t{words[1]} << 32); }

#include "numerics/distributions.inc"

// Values are made a stretch at a time. Loops of a fixed length become vector code.
constexpr int64_t kStretch = 256;
using WordStretch = std::array<uint32_t, kStretch>;
using FloatStretch = std::array<float, kStretch>;

// `convert` must fill the first so many values. `cost` is that of one, in floats touched.
template <typename Convert>
void Fill(uint64_t key, uint64_t item, std::span<float> out, int64_t cost, Convert convert) {
  const int64_t size = std::ssize(out);
  ParallelRanges(DivideUp(size, kStretch), cost * kStretch, [&](int64_t begin, int64_t end) {
    WordStretch words = {};
    FloatStretch values;
    for (int64_t first = begin * kStretch; first < end * kStretch; first += kStretch) {
      const int64_t count = std::min(kStretch, size - first);
      ActiveRoutines().philox(DivideUp(count, 4), first / 4, item, key, words.data());
      convert(words, count, values);
      std::copy_n(values.begin(), count, &out[first]);
    }
  });
}

}  // namespace

Words Philox(Words counter, uint64_t key) { return philox::Block(counter, key); }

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
  Fill(key_, item_, out, 4, [=](const WordStretch& words, int64_t /*count*/, FloatStretch& values) {
    for (int i = 0; i < kStretch; ++i) values[i] = UniformOf(words[i], low, high);
  });
}

void RandomStream::FillNormal(double mean, double deviation, std::span<float> out) const {
  Fill(key_, item_, out, 64, [=](const WordStretch& words, int64_t count, FloatStretch& values) {
    for (int i = 0; i < count; i += 2) NormalsOf(&words[i], mean, deviation, &values[i]);
  });
}

void RandomStream::FillBernoulli(double probability, std::span<float> out) const {
  if (probability >= 1) {
    std::ranges::fill(out, 1.0F);
    return;
  }
  const auto threshold = ThresholdOf(probability);
  Fill(key_, item_, out, 4, [=](const WordStretch& words, int64_t /*count*/, FloatStretch& values) {
    for (int i = 0; i < kStretch; ++i) values[i] = BernoulliOf(words[i], threshold);
  });
}

Permutation::Permutation(int64_t size, const RandomAddress& address)
    // Halves narrower than four bits mix too little.
    : size_(size), half_bits_(std::max<int>(4, (std::bit_width(size_ - 1) + 1) / 2)) {
  const RandomStream stream(address);
  for (uint64_t round = 0; round < kFeistelRounds; ++round) {
    for (uint64_t half = 0; half < uint64_t{1} << half_bits_; ++half) {
      rounds_.push_back(stream.Block((round << 32) | half)[0]);
    }
  }
}

// A Feistel network, which permutes the next power of four.
inline uint64_t Permutation::Scramble(uint64_t value) const {
  const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
  uint64_t left = value >> half_bits_;
  uint64_t right = value & mask;
  const uint32_t* table = rounds_.data();
#pragma GCC unroll 8
  for (uint64_t round = 0; round < kFeistelRounds; ++round, table += mask + 1) {
    left = std::exchange(right, (left + table[right]) & mask);
  }
  return (left << half_bits_) | right;
}

// Values beyond the size are scrambled again.
int64_t Permutation::operator[](int64_t position) const {
  uint64_t value = Scramble(position);
  while (value >= size_) value = Scramble(value);
  return static_cast<int64_t>(value);
}

// No branch waits for a value, so the processor works on several at once.
std::vector<int64_t> Permutation::Slice(int64_t first, int64_t count) const {
  std::vector<int64_t> values(count);
  std::vector<int64_t> unsettled(count);
  std::iota(values.begin(), values.end(), first);
  std::iota(unsettled.begin(), unsettled.end(), 0);
  while (!unsettled.empty()) {
    for (const int64_t i : unsettled) values[i] = static_cast<int64_t>(Scramble(values[i]));
    size_t kept = 0;
    for (const int64_t i : unsettled) {
      unsettled[kept] = i;
      kept += static_cast<size_t>(std::cmp_greater_equal(values[i], size_));
    }
    unsettled.resize(kept);
  }
  return values;
}

}  // namespace verbatim::numerics

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), a block at a time.
#ifndef VERBATIM_NUMERICS_PHILOX_H_
#define VERBATIM_NUMERICS_PHILOX_H_

#include <array>
#include <cstdint>

namespace verbatim::numerics::philox {

inline constexpr int kRounds = 10;
inline constexpr std::array<uint32_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
inline constexpr std::array<uint32_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};

constexpr uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t High(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

constexpr std::array<uint32_t, 4> Block(std::array<uint32_t, 4> counter, uint64_t key) {
  // Copies, since a GPU cannot read the host's arrays.
  constexpr std::array<uint32_t, 2> multipliers = kMultipliers;
  constexpr std::array<uint32_t, 2> key_steps = kKeySteps;
  uint32_t key_low = Low(key);
  uint32_t key_high = High(key);
  for (int round = 0; round < kRounds; ++round) {
    const uint64_t first = uint64_t{multipliers[0]} * counter[0];
    const uint64_t second = uint64_t{multipliers[1]} * counter[2];
    counter = {High(second) ^ counter[1] ^ key_low, Low(second),
               High(first) ^ counter[3] ^ key_high, Low(first)};
    key_low += key_steps[0];
    key_high += key_steps[1];
  }
  return counter;
}

// As Routines::philox.
inline void Blocks(int64_t n, uint64_t first, uint64_t item, uint64_t key, uint32_t* words) {
  for (uint64_t index = first; index < first + n; ++index) {
    for (const uint32_t word : Block({Low(index), High(index), Low(item), High(item)}, key)) {
      *words++ = word;
    }
  }
}

}  // namespace verbatim::numerics::philox

#endif  // VERBATIM_NUMERICS_PHILOX_H_

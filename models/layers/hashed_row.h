#ifndef VERBATIM_MODELS_LAYERS_HASHED_ROW_H_
#define VERBATIM_MODELS_LAYERS_HASHED_ROW_H_

#include <cstdint>

namespace verbatim {

// The row of an id in a table that several columns share: SplitMix64's finaliser, but with the
// arithmetic shifts of a signed integer, as in MLPerf EDU.
constexpr int64_t HashedRow(int64_t id, uint64_t key, int64_t rows) {
  const auto fold = [](uint64_t x, int bits) {
    return x ^ static_cast<uint64_t>(static_cast<int64_t>(x) >> bits);
  };
  uint64_t x = static_cast<uint64_t>(id) ^ key;
  x = fold(x, 30) * 0xBF58476D1CE4E5B9;
  x = fold(x, 27) * 0x94D049BB133111EB;
  // The last fold clears the sign.
  return static_cast<int64_t>(fold(x, 31)) % rows;
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_HASHED_ROW_H_

// Numbers as bytes between the ranks of one job. They run the same code, so nothing is versioned
// or checked.
#ifndef VERBATIM_PIPELINE_TRAIN_WIRE_H_
#define VERBATIM_PIPELINE_TRAIN_WIRE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

namespace verbatim {

// Appends a count and room for so many values, padded so that whatever follows is aligned. The room
// is valid until the bytes grow again.
template <typename T>
char* PutRoom(uint64_t count, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
  const size_t start = bytes.size();
  bytes.resize(start + (((count * sizeof(T)) + 7) / 8 * 8));
  return bytes.data() + start;
}

template <typename T>
void PutList(std::span<const T> values, std::string& bytes) {
  std::ranges::copy(std::as_bytes(values),
                    reinterpret_cast<std::byte*>(PutRoom<T>(values.size(), bytes)));
}

// Reads lists in the order in which they were put. They point into the bytes.
class ListReader {
 public:
  explicit ListReader(std::string& bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool done() const { return next_ == end_; }

  template <typename T>
  std::span<T> Next() {
    uint64_t count = 0;
    std::memcpy(&count, next_, sizeof(count));
    const std::span<T> values(reinterpret_cast<T*>(next_ + sizeof(count)), count);
    next_ += sizeof(count) + ((values.size_bytes() + 7) / 8 * 8);
    return values;
  }

 private:
  char* next_;
  char* end_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_WIRE_H_

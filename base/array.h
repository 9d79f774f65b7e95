// Dense arrays without LibTorch: what readers decode, batches hold and checkpoints store.
#ifndef VERBATIM_BASE_ARRAY_H_
#define VERBATIM_BASE_ARRAY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace verbatim {

enum class DType : uint8_t { kUint8, kUint16, kInt64, kFloat32 };

template <typename T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return DType::kUint8;
  } else if constexpr (std::is_same_v<T, uint16_t>) {
    return DType::kUint16;
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return DType::kInt64;
  } else {
    static_assert(std::is_same_v<T, float>);
    return DType::kFloat32;
  }
}

// A read-only, row-major, little-endian array. Copies share their bytes.
struct Array {
  template <typename T>
  static Array Of(std::vector<T> values, std::vector<int64_t> shape) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    Array array = View(std::span<const T>(*owner), std::move(shape));
    array.owner = std::move(owner);
    return array;
  }

  // `values` must outlive the array.
  template <typename T>
  static Array View(std::span<const T> values, std::vector<int64_t> shape) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return {DTypeOf<T>(), std::move(shape), bytes, nullptr};
  }

  // Empty unless the array holds T.
  template <typename T>
  std::span<const T> values() const {
    if (dtype != DTypeOf<T>()) return {};
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  DType dtype = DType::kUint8;
  std::vector<int64_t> shape;
  std::string_view bytes;             // Aligned for `dtype`.
  std::shared_ptr<const void> owner;  // Keeps `bytes` alive; null in a view.
};

using Arrays = std::map<std::string, Array, std::less<>>;

}  // namespace verbatim

#endif  // VERBATIM_BASE_ARRAY_H_

// What the readers' tests share.
#ifndef VERBATIM_DATA_TEST_SUPPORT_H_
#define VERBATIM_DATA_TEST_SUPPORT_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/data.pb.h"
#include "data/dataset.h"

namespace verbatim {

using Files = std::vector<SourceBytes>;

// An archive, by libarchive's codes, with the files in "folder/".
std::string Pack(const Files& files, int format, int filter);

// `value` as `width` bytes, the lowest first.
std::string LittleEndian(uint64_t value, int width);

std::string Wav(std::span<const int16_t> samples, uint32_t rate = 16000);

std::string Png(uint32_t width, const std::vector<uint8_t>& rgba);
std::string Jpeg(uint32_t width, std::vector<uint8_t> grey);
// `shape` is what goes between the brackets. The values start at offset 128.
std::string Npy(std::string_view dtype, std::string_view shape, std::string_view values);

// The records' digest, or the error.
std::string Decode(const Data& data, const Files& files);

absl::StatusOr<std::unique_ptr<Dataset>> TryOpen(const Data& data, const Files& files,
                                                 uint64_t split_seed = 42);
std::unique_ptr<Dataset> Open(const Data& data, const Files& files, uint64_t split_seed = 42);

Arrays WholeSplit(const Dataset& dataset, Split split);

template <typename T>
std::vector<T> Values(const Arrays& arrays, const char* name) {
  const auto values = arrays.at(name).values<T>();
  return {values.begin(), values.end()};
}

template <typename T>
std::vector<T> Row(const Dataset& dataset, Split split, int64_t example, const char* name) {
  return Values<T>(dataset.Batch(split, std::vector{example}), name);
}

}  // namespace verbatim

#endif  // VERBATIM_DATA_TEST_SUPPORT_H_

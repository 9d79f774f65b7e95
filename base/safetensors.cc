#include "base/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace verbatim {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 16 << 20;
constexpr size_t kLengthBytes = 8;

struct DTypeInfo {
  std::string_view name;
  uint64_t bytes;
};
// In the order of DType.
constexpr std::array<DTypeInfo, 4> kDTypes = {{{"U8", 1}, {"U16", 2}, {"I64", 8}, {"F32", 4}}};

const DTypeInfo& Info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

// Widest elements first, then by name: the format allows no padding, and this aligns every array.
std::vector<const Arrays::value_type*> InFileOrder(const Arrays& arrays) {
  std::vector<const Arrays::value_type*> order;
  for (const auto& entry : arrays) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater<>(),
                           [](const auto* entry) { return Info(entry->second.dtype).bytes; });
  return order;
}

absl::StatusOr<Array> ParseEntry(const nlohmann::json& entry, std::string_view data) {
  const auto is_count = [](const nlohmann::json& value) {
    return value.is_number_unsigned() && value.get<uint64_t>() <= INT64_MAX;
  };
  const auto has_counts = [&](const char* key) {
    return entry.contains(key) && entry[key].is_array() &&
           std::all_of(entry[key].begin(), entry[key].end(), is_count);
  };
  if (!has_counts("shape") || !has_counts("data_offsets") || entry["data_offsets"].size() != 2 ||
      !entry.contains("dtype") || !entry["dtype"].is_string()) {
    return BadInput("needs a dtype, a shape and two data_offsets");
  }
  const auto* info =
      std::ranges::find(kDTypes, entry["dtype"].get<std::string>(), &DTypeInfo::name);
  if (info == kDTypes.end()) return BadInput("its dtype is none of U8, U16, I64 and F32");

  Array array;
  array.dtype = static_cast<DType>(info - kDTypes.begin());
  array.shape = entry["shape"].get<std::vector<int64_t>>();
  uint64_t bytes = info->bytes;
  for (const int64_t extent : array.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return BadInput("its shape is too large");
  }
  const auto begin = entry["data_offsets"][0].get<uint64_t>();
  const auto end = entry["data_offsets"][1].get<uint64_t>();
  if (begin > end || end > data.size() || end - begin != bytes) {
    return BadInput("bytes ", begin, " to ", end, " of ", data.size(), " do not fit its shape");
  }
  array.bytes = data.substr(begin, bytes);
  if (reinterpret_cast<uintptr_t>(array.bytes.data()) % info->bytes != 0) {
    return BadInput("its bytes are not aligned");
  }
  return array;
}

absl::StatusOr<nlohmann::json> ParseHeader(std::string_view text) {
  // A header nests three deep. Anything deeper is dropped while parsing, before it costs memory.
  bool too_deep = false;
  nlohmann::json header = nlohmann::json::parse(
      text,
      [&](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
        too_deep = too_deep || depth > 3;
        return !too_deep;
      },
      /*allow_exceptions=*/false);
  if (too_deep || !header.is_object()) return BadInput("its header is not a table of tensors");
  return header;
}

}  // namespace

SafetensorsFile::SafetensorsFile(Arrays arrays) : arrays_(std::move(arrays)) {
  std::vector<std::string> entries;
  size_t offset = 0;
  for (const auto* entry : InFileOrder(arrays_)) {
    const auto& [name, array] = *entry;
    entries.push_back(absl::StrCat(nlohmann::json(name).dump(), R"(:{"dtype":")",
                                   Info(array.dtype).name, R"(","shape":[)",
                                   absl::StrJoin(array.shape, ","), R"(],"data_offsets":[)", offset,
                                   ",", offset + array.bytes.size(), "]}"));
    offset += array.bytes.size();
  }
  std::string text = absl::StrCat("{", absl::StrJoin(entries, ","), "}");
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(uint64_t{text.size()});
  header_ = std::string(length.begin(), length.end()) + text;
}

std::vector<std::string_view> SafetensorsFile::Pieces() const {
  std::vector<std::string_view> pieces = {header_};
  for (const auto* entry : InFileOrder(arrays_)) pieces.push_back(entry->second.bytes);
  return pieces;
}

std::string SafetensorsFile::Bytes() const { return absl::StrJoin(Pieces(), ""); }

std::string SafetensorsFile::Digest() const {
  Sha256Hasher hasher;
  for (const std::string_view piece : Pieces()) hasher.Update(piece);
  return hasher.Finish();
}

absl::StatusOr<Arrays> ParseSafetensors(std::shared_ptr<const std::string> file) {
  const std::string_view bytes = *file;
  if (bytes.size() < kLengthBytes) return BadInput("too short for a safetensors file");
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > std::min(kMaxHeaderBytes, bytes.size() - kLengthBytes)) {
    return BadInput("offset 0: a header of ", length, " bytes exceeds the file or 16 MiB");
  }
  VERBATIM_ASSIGN_OR_RETURN(const nlohmann::json header,
                            ParseHeader(bytes.substr(kLengthBytes, length)));
  const std::string_view data = bytes.substr(kLengthBytes + length);

  Arrays arrays;
  std::vector<std::pair<const char*, size_t>> extents;
  const std::shared_ptr<const void> owner = std::move(file);
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    absl::StatusOr<Array> array = ParseEntry(entry, data);
    if (!array.ok()) return WithContext(array.status(), "tensor " + absl::CHexEscape(name));
    array->owner = owner;
    extents.emplace_back(array->bytes.data(), array->bytes.size());
    arrays.emplace(name, *std::move(array));
  }
  std::ranges::sort(extents);
  const char* next = data.data();
  for (const auto& [begin, size] : extents) {
    if (begin != next) return BadInput("offset ", next - bytes.data(), ": a gap or an overlap");
    next += size;
  }
  if (next != data.data() + data.size()) {
    return BadInput("offset ", next - bytes.data(), ": bytes that belong to no tensor");
  }
  return arrays;
}

}  // namespace verbatim

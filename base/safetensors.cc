#include "base/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/sha256.h"
#include "base/status.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"

namespace verbatim {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kMaxHeaderBytes = 4 << 20;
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

// The list of whole numbers under `key`, if there is one.
std::optional<std::vector<int64_t>> Counts(const google::protobuf::Struct& entry, const char* key) {
  const auto found = entry.fields().find(key);
  if (found == entry.fields().end() || !found->second.has_list_value()) return std::nullopt;
  std::vector<int64_t> counts;
  for (const auto& value : found->second.list_value().values()) {
    const double number = value.number_value();
    if (!value.has_number_value() || number < 0 || number > 0x1p53) return std::nullopt;
    if (number != std::floor(number)) return std::nullopt;
    counts.push_back(static_cast<int64_t>(number));
  }
  return counts;
}

absl::StatusOr<Array> ParseEntry(const google::protobuf::Struct& entry, std::string_view data) {
  const auto shape = Counts(entry, "shape");
  const auto offsets = Counts(entry, "data_offsets");
  if (!shape || !offsets || offsets->size() != 2 || !entry.fields().contains("dtype")) {
    return BadInput("needs a dtype, a shape and two data_offsets");
  }
  const auto* info =
      std::ranges::find(kDTypes, entry.fields().at("dtype").string_value(), &DTypeInfo::name);
  if (info == kDTypes.end()) return BadInput("its dtype is none of U8, U16, I64 and F32");

  Array array;
  array.dtype = static_cast<DType>(info - kDTypes.begin());
  array.shape = *shape;
  uint64_t bytes = info->bytes;
  for (const int64_t extent : array.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return BadInput("its shape is too large");
  }
  const auto begin = static_cast<uint64_t>(offsets->front());
  const auto end = static_cast<uint64_t>(offsets->back());
  if (begin > end || end > data.size() || end - begin != bytes) {
    return BadInput("bytes ", begin, " to ", end, " of ", data.size(), " do not fit its shape");
  }
  array.bytes = data.substr(begin, bytes);
  if (reinterpret_cast<uintptr_t>(array.bytes.data()) % info->bytes != 0) {
    return BadInput("its bytes are not aligned");
  }
  return array;
}

}  // namespace

SafetensorsFile::SafetensorsFile(Arrays arrays) : arrays_(std::move(arrays)) {
  std::vector<std::string> entries;
  size_t offset = 0;
  for (const auto* entry : InFileOrder(arrays_)) {
    const auto& [name, array] = *entry;
    entries.push_back(absl::StrCat("\"", name, R"(":{"dtype":")", Info(array.dtype).name,
                                   R"(","shape":[)", absl::StrJoin(array.shape, ","),
                                   R"(],"data_offsets":[)", offset, ",",
                                   offset + array.bytes.size(), "]}"));
    offset += array.bytes.size();
  }
  std::string text = absl::StrCat("{", absl::StrJoin(entries, ","), "}");
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, kLengthBytes>>(uint64_t{text.size()});
  header_ = std::string(length.begin(), length.end()) + text;
}

std::vector<std::string_view> SafetensorsFile::Pieces() const {
  std::vector<std::string_view> pieces = {header_};
  for (const auto* entry : InFileOrder(arrays_)) {
    if (!entry->second.bytes.empty()) pieces.push_back(entry->second.bytes);
  }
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
  return ParseSafetensors(bytes, std::move(file));
}

absl::StatusOr<Arrays> ParseSafetensors(std::string_view bytes,
                                        const std::shared_ptr<const void>& owner) {
  if (bytes.size() < kLengthBytes) return BadInput("too short for a safetensors file");
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > std::min(kMaxHeaderBytes, bytes.size() - kLengthBytes)) {
    return BadInput("offset 0: a header of ", length, " bytes exceeds the file or 4 MiB");
  }
  google::protobuf::Struct header;
  const std::string_view text = bytes.substr(kLengthBytes, length);
  if (!google::protobuf::json::JsonStringToMessage(text, &header).ok()) {
    return BadInput("offset 8: the header is not a JSON object");
  }
  const std::string_view data = bytes.substr(kLengthBytes + length);

  Arrays arrays;
  std::vector<std::pair<const char*, size_t>> extents;
  for (const auto& [name, entry] : header.fields()) {
    if (name == "__metadata__") continue;
    absl::StatusOr<Array> array = ParseEntry(entry.struct_value(), data);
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

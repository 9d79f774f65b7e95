// A .npy file is "\x93NUMPY", a version, the length of a header (two bytes in version 1, else
// four), the header, which is a Python dictionary, and the values.
#include "data/formats/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "data/formats/unpack.h"

namespace verbatim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr auto kTypes = std::to_array<std::string_view>(
    {"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"});

// What lies between `opening` and the next of `closings`; "?" if there is none.
std::string_view Between(std::string_view text, std::string_view opening,
                         std::string_view closings) {
  const size_t start = text.find(opening);
  if (start == std::string_view::npos) return "?";
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find_first_of(closings));
}

double FromHalf(uint64_t bits) {
  const int exponent = static_cast<int>((bits >> 10) % 32);
  const auto fraction = static_cast<double>(bits % 1024);
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >= 0x8000 ? -magnitude : magnitude;
}

}  // namespace

absl::StatusOr<NpyArray> NpyArray::Parse(SourceBytes file) {
  const std::string_view bytes = file.bytes;
  if (bytes.size() < 12 || !bytes.starts_with(kMagic) || bytes[6] < 1 || bytes[6] > 3) {
    return BadInput(file.name,
                    ": offset 0: not a .npy file of version 1 to 3; write it with numpy.save");
  }
  const size_t start = bytes[6] == 1 ? 10 : 12;
  size_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  if (length > bytes.size() - start)
    return BadInput(file.name, ": offset 8: its header is cut short");
  const std::string header =
      absl::StrReplaceAll(bytes.substr(start, length), {{" ", ""}, {"\"", "'"}});

  NpyArray array;
  array.start_ = static_cast<int64_t>(start + length);
  const std::string_view type = Between(header, "'descr':'", "'");
  if (type.size() != 3 || std::ranges::count(kTypes, type.substr(1)) == 0) {
    return BadInput(file.name, ": offset ", start, ": its dtype, ",
                    absl::CHexEscape(type.substr(0, 20)),
                    ", is no plain number; convert it with astype, or text with numpy.unique");
  }
  array.big_endian_ = type[0] == '>';
  array.kind_ = type[1];
  array.width_ = type[2] - '0';
  const std::string_view order = Between(header, "'fortran_order':", ",}");
  array.fortran_order_ = order == "True";
  bool understood = array.fortran_order_ || order == "False";
  for (const std::string_view word :
       absl::StrSplit(Between(header, "'shape':(", ")"), ',', absl::SkipEmpty())) {
    int32_t extent = 0;
    understood &= absl::SimpleAtoi(absl::StripSuffix(word, "L"), &extent) && extent >= 0 &&
                  array.shape_.size() < 32;
    if (!understood) break;
    array.shape_.push_back(extent);
    array.size_ = std::min<int64_t>(array.size_ * extent, int64_t{1} << 32);
  }
  if (!understood)
    return BadInput(file.name, ": offset ", start, ": its header lacks an order or a shape");
  if (array.start_ + (array.size_ * array.width_) != std::ssize(bytes)) {
    return BadInput(file.name, ": offset ", bytes.size(), ": it ends after ",
                    (std::ssize(bytes) - array.start_) / array.width_,
                    " values, but its header says ", absl::StrJoin(array.shape_, " x "),
                    "; save it again");
  }
  array.file_ = std::move(file);
  return array;
}

int64_t NpyArray::Offset(int64_t index) const {
  if (!fortran_order_) return start_ + (index * width_);
  int64_t position = 0;
  for (size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis]) {
    position = (position * shape_[axis]) + (index % shape_[axis]);
  }
  return start_ + (position * width_);
}

double NpyArray::operator[](int64_t index) const {
  const char* bytes = &file_.bytes[Offset(index)];
  uint64_t bits = 0;
  for (int i = 0; i < width_; ++i) {
    bits = (bits << 8) | static_cast<uint8_t>(bytes[big_endian_ ? i : width_ - 1 - i]);
  }
  if (kind_ == 'i') {
    const int unused = 64 - (8 * width_);
    return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  }
  if (kind_ != 'f') return static_cast<double>(bits);
  if (width_ == 2) return FromHalf(bits);
  return width_ == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                     : std::bit_cast<double>(bits);
}

std::string NpyArray::Described() const {
  return absl::StrCat(file_.name, ": its shape is (", absl::StrJoin(shape_, ", "), ")");
}

std::string NpyArray::Place(int64_t index) const {
  return absl::StrCat(file_.name, ": offset ", Offset(index));
}

absl::StatusOr<NpyArrays> ReadNpyArrays(std::span<const SourceBytes> files) {
  NpyArrays arrays;
  int64_t bytes = 0;
  const auto add = [&](std::string_view path, SourceBytes file) -> absl::Status {
    const std::string name(absl::StripSuffix(path.substr(path.rfind('/') + 1), ".npy"));
    if (arrays.contains(name))
      return BadInput(file.name, ": two arrays have this name; rename one");
    bytes += std::ssize(file.bytes);
    if (bytes > kMaxUnpackedBytes)
      return BadInput(file.name, ": the arrays exceed the limit of 1 GiB");
    arrays.emplace(name, NpyArray::Parse(std::move(file)));
    return absl::OkStatus();
  };
  for (const SourceBytes& file : files) {
    if (!file.bytes.starts_with("PK")) {
      VERBATIM_RETURN_IF_ERROR(add(file.name, file));
      continue;
    }
    VERBATIM_RETURN_IF_ERROR(VisitMembers({&file, 1}, [&](Member& member) -> absl::Status {
      VERBATIM_ASSIGN_OR_RETURN(SourceBytes content, member.Read());
      return add(member.path(), std::move(content));
    }));
  }
  return arrays;
}

}  // namespace verbatim

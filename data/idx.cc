// The reader of IDX files: two zero bytes, a type (8 for bytes), the number of dimensions, each
// dimension as four big-endian bytes, and then the values.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/registry.h"
#include "base/status.h"
#include "data/idx.pb.h"
#include "data/images.h"
#include "data/unpack.h"

namespace verbatim {
namespace {

constexpr size_t HeaderBytes(int dimensions) { return 4 + (4 * dimensions); }

// Offsets in messages count decompressed bytes.
absl::StatusOr<Array> ParseIdx(const SourceBytes& packed, int dimensions, std::string_view role) {
  VERBATIM_ASSIGN_OR_RETURN(const SourceBytes file, Decompress(packed));
  const std::string magic = {0, 0, 8, static_cast<char>(dimensions)};
  if (!file.bytes.starts_with(magic) || file.bytes.size() < HeaderBytes(dimensions)) {
    return BadInput(file.name, ": offset 0: not an IDX file of ", role,
                    ", which starts with 0 0 8 ", dimensions,
                    "; check the order of the source's files");
  }
  const std::vector<uint8_t> header(file.bytes.begin(),
                                    file.bytes.begin() + HeaderBytes(dimensions));
  std::vector<int64_t> shape(dimensions);
  for (size_t i = 4; i < header.size(); ++i)
    shape[(i / 4) - 1] = (shape[(i / 4) - 1] * 256) + header[i];
  int64_t promised = 1;
  for (const int64_t extent : shape) promised = std::min(promised * extent, kMaxUnpackedBytes + 1);
  const std::string_view values = std::string_view(file.bytes).substr(header.size());
  if (promised == 0 || promised != std::ssize(values)) {
    return BadInput(file.name, ": offset ", file.bytes.size(), ": it ends after ", values.size(),
                    " values, but its header says ", absl::StrJoin(shape, " x "),
                    "; fetch the file again");
  }
  return Array::Of(std::vector<uint8_t>(values.begin(), values.end()), shape);
}

absl::StatusOr<LabelledImages> ParseSplit(const SourceBytes& images, const SourceBytes& labels,
                                          int classes) {
  LabelledImages split;
  VERBATIM_ASSIGN_OR_RETURN(split.pixels, ParseIdx(images, 3, "images"));
  VERBATIM_ASSIGN_OR_RETURN(split.labels, ParseIdx(labels, 1, "labels"));
  split.pixels.shape.push_back(1);  // One channel.
  if (split.pixels.shape[0] != split.labels.shape[0]) {
    return BadInput(labels.name, ": offset 4: it has ", split.labels.shape[0], " labels, but ",
                    images.name, " has ", split.pixels.shape[0], " images");
  }
  const std::span<const uint8_t> values = split.labels.values<uint8_t>();
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] < classes) continue;
    return BadInput(labels.name, ": offset ", HeaderBytes(1) + i, ": label ", int{values[i]},
                    " is not below data.idx.classes, ", classes);
  }
  return split;
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  if (files.size() != 4) {
    return BadInput("[verbatim.idx] needs a source of four files: training images, their labels, ",
                    "validation images, their labels");
  }
  const int classes = data.GetExtension(idx).classes();
  VERBATIM_ASSIGN_OR_RETURN(const LabelledImages train, ParseSplit(files[0], files[1], classes));
  VERBATIM_ASSIGN_OR_RETURN(const LabelledImages held, ParseSplit(files[2], files[3], classes));
  if (train.pixels.shape[1] != held.pixels.shape[1] ||
      train.pixels.shape[2] != held.pixels.shape[2]) {
    return BadInput(files[2].name, ": offset 8: its images have another size than those of ",
                    files[0].name);
  }
  return ImageRecords(train, held);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const Idx& config = data.GetExtension(idx);
  ImageOptions options = ImageOptionsOf(config, split_seed);
  options.classes = config.classes();
  options.train_labels = config.train_label();
  return OpenImages(records, options);
}

const bool kRegistered = Registry<Reader>::Add("verbatim.idx", {Decode, Open});

}  // namespace
}  // namespace verbatim

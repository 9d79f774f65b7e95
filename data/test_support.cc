#include "data/test_support.h"

#include <archive.h>
#include <archive_entry.h>
#include <png.h>

// jpeglib.h needs FILE and size_t.
#include <cstdio>
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <numeric>

#include "base/extension.h"
#include "base/registry.h"
#include "base/safetensors.h"
#include "base/status.h"

namespace verbatim {
namespace {

Reader ReaderOf(const Data& data) { return Registry<Reader>::Find(ChosenExtension(data)).value(); }

}  // namespace

std::string Pack(const Files& files, int format, int filter) {
  std::string packed(16 << 20, '\0');
  size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, packed.data(), packed.size(), &size);
  for (const SourceBytes& file : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, ("folder/" + file.name).c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(file.bytes));
    archive_write_header(writer, entry);
    archive_write_data(writer, file.bytes.data(), file.bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  packed.resize(size);
  return packed;
}

std::string LittleEndian(uint64_t value, int width) {
  return {reinterpret_cast<const char*>(&value), static_cast<size_t>(width)};
}

std::string Wav(std::span<const int16_t> samples, uint32_t rate) {
  const std::string_view bytes(reinterpret_cast<const char*>(samples.data()), samples.size_bytes());
  return absl::StrCat("RIFF", LittleEndian(36 + bytes.size(), 4), "WAVEfmt ", LittleEndian(16, 4),
                      LittleEndian(1, 2), LittleEndian(1, 2), LittleEndian(rate, 4),
                      LittleEndian(uint64_t{2} * rate, 4), LittleEndian(2, 2), LittleEndian(16, 2),
                      "data", LittleEndian(bytes.size(), 4), bytes);
}

std::string Png(uint32_t width, const std::vector<uint8_t>& rgba) {
  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = rgba.size() / 4 / width;
  image.format = PNG_FORMAT_RGBA;
  std::string file(1 << 16, '\0');
  size_t size = file.size();
  png_image_write_to_memory(&image, file.data(), &size, 0, rgba.data(), 0, nullptr);
  return file.substr(0, size);
}

std::string Jpeg(uint32_t width, std::vector<uint8_t> grey) {
  jpeg_compress_struct jpeg = {};
  jpeg_error_mgr errors = {};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string file(1 << 16, '\0');
  auto* start = reinterpret_cast<unsigned char*>(file.data());
  size_t size = file.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = width;
  jpeg.image_height = grey.size() / width;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (uint8_t* row = grey.data(); row < grey.data() + grey.size(); row += width) {
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return file.substr(0, size);
}

std::string Npy(std::string_view dtype, std::string_view shape, std::string_view values) {
  std::string header =
      absl::StrCat("\x93NUMPY", LittleEndian(1, 2), LittleEndian(118, 2), "{'descr': '", dtype,
                   "', 'fortran_order': False, 'shape': (", shape, "), }");
  header.resize(127, ' ');
  return absl::StrCat(header, "\n", values);
}

std::string Decode(const Data& data, const Files& files) {
  const auto records = ReaderOf(data).decode(data, files);
  return records.ok() ? SafetensorsFile(*records).Digest()
                      : std::string(records.status().message());
}

absl::StatusOr<std::unique_ptr<Dataset>> TryOpen(const Data& data, const Files& files,
                                                 uint64_t split_seed) {
  VERBATIM_ASSIGN_OR_RETURN(const Arrays records, ReaderOf(data).decode(data, files));
  return ReaderOf(data).open(data, records, split_seed);
}

std::unique_ptr<Dataset> Open(const Data& data, const Files& files, uint64_t split_seed) {
  return TryOpen(data, files, split_seed).value();
}

Arrays WholeSplit(const Dataset& dataset, Split split) {
  std::vector<int64_t> examples(dataset.size(split));
  std::iota(examples.begin(), examples.end(), 0);
  return dataset.Batch(split, examples);
}

}  // namespace verbatim

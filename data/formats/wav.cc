// A WAV file is "RIFF", a length, "WAVE" and chunks. A chunk is a name of four letters, a length
// and that many bytes, padded to an even number. Numbers are little-endian.
#include "data/formats/wav.h"

#include <cstring>
#include <string_view>

#include "base/status.h"

namespace verbatim {
namespace {

constexpr uint32_t kPcm = 1;
constexpr uint32_t kExtensible = 0xFFFE;

uint32_t Number(std::string_view bytes, size_t offset, size_t width) {
  uint32_t number = 0;
  std::memcpy(&number, &bytes[offset], width);
  return number;
}

absl::Status CheckFormat(const SourceBytes& file, size_t start, size_t size, uint32_t rate) {
  if (size < 16) return BadInput(file.name, ": offset ", start, ": its format is cut short");
  // The extensible form gives the real encoding further on.
  const size_t encoding = Number(file.bytes, start, 2) == kExtensible && size >= 26 ? 24 : 0;
  struct Field {
    std::string_view name;
    size_t offset;
    size_t width;
    uint32_t wanted;
  };
  for (const Field& field :
       {Field{"encoding", encoding, 2, kPcm}, Field{"number of channels", 2, 2, 1},
        Field{"sample rate", 4, 4, rate}, Field{"sample width", 14, 2, 16}}) {
    const uint32_t found = Number(file.bytes, start + field.offset, field.width);
    if (found == field.wanted) continue;
    return BadInput(file.name, ": offset ", start + field.offset, ": its ", field.name, " is ",
                    found, ", not ", field.wanted, "; convert it to mono 16-bit PCM at ", rate,
                    " Hz");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<float>> ParseWav(const SourceBytes& file, uint32_t rate) {
  const std::string_view bytes = file.bytes;
  if (bytes.size() < 12 || !bytes.starts_with("RIFF") || bytes.substr(8, 4) != "WAVE") {
    return BadInput(file.name, ": offset 0: not a WAV file, which starts with RIFF and WAVE");
  }
  bool has_format = false;
  for (size_t start = 20; start <= bytes.size();) {
    const std::string_view name = bytes.substr(start - 8, 4);
    const size_t size = Number(bytes, start - 4, 4);
    if (size > bytes.size() - start || (name == "data" && size % 2 != 0)) {
      return BadInput(file.name, ": offset ", start - 4, ": a chunk of ", size,
                      " bytes is cut short; fetch the file again");
    }
    if (name == "fmt ") {
      VERBATIM_RETURN_IF_ERROR(CheckFormat(file, start, size, rate));
      has_format = true;
    } else if (name == "data" && has_format) {
      std::vector<float> samples(size / 2);
      for (size_t i = 0; i < samples.size(); ++i) {
        const auto sample = static_cast<int16_t>(Number(bytes, start + (2 * i), 2));
        samples[i] = static_cast<float>(sample) / 32768;
      }
      return samples;
    }
    start += size + (size % 2) + 8;
  }
  return BadInput(file.name, ": offset ", bytes.size(),
                  ": it ends without a format and samples; fetch the file again");
}

}  // namespace verbatim

// Images of stripes. The label decides their direction and spacing, and chance their phase.
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "data/image/generated_images.pb.h"
#include "data/image/images.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

LabelledImages Draw(const GeneratedImages& config, int64_t first, int64_t count) {
  const int64_t side = config.side();
  const int64_t channels = config.channels();
  std::vector<uint8_t> pixels;
  std::vector<uint8_t> labels;
  for (int64_t image = first; image < first + count; ++image) {
    const numerics::RandomStream stream(
        {.purpose = numerics::Purpose::kGeneratedData, .item = static_cast<uint64_t>(image)});
    const uint64_t label = stream.Below(0, config.classes());
    const double direction = static_cast<double>(label) / config.classes();
    const double half_waves = static_cast<double>(2 + (label % 3)) / static_cast<double>(side);
    const double across = half_waves * numerics::CosPi(direction);
    const double down = half_waves * numerics::SinPi(direction);
    const double phase = 2 * stream.Unit(1);
    // Unlike the stripes' direction, a hue survives flips and rotation.
    std::vector<double> tint(channels, 1);
    for (int c = 0; channels > 1 && c < channels; ++c) {
      tint[c] = (1 + numerics::CosPi(2 * (direction + (c / 3.0)))) / 2;
    }
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const double wave = numerics::SinPi(phase + (across * x) + (down * y));
        for (int c = 0; c < channels; ++c) {
          const double noise = stream.Unit(2 + (((y * side) + x) * channels) + c);
          pixels.push_back(static_cast<uint8_t>((110 * tint[c] * (1 + wave)) + (35 * noise)));
        }
      }
    }
    labels.push_back(static_cast<uint8_t>(label));
  }
  return {Array::Of(std::move(pixels), {count, side, side, channels}),
          Array::Of(std::move(labels), {count})};
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedImages& config = data.GetExtension(generated_images);
  return ImageRecords(Draw(config, 0, config.images()),
                      Draw(config, config.images(), config.images() / 4));
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const GeneratedImages& config = data.GetExtension(generated_images);
  ImageOptions options = ImageOptionsOf(data, config, split_seed);
  options.classes = config.classes();
  options.train_labels = config.train_label();
  return OpenImages(records, options);
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_images", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim

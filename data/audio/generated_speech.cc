// Tones in noise. The label decides their pitch and beat, and chance their volume and phase.
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "data/audio/generated_speech.pb.h"
#include "data/audio/spectrograms.h"
#include "numerics/elementary.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr int64_t kMaxValues = int64_t{1} << 28;

absl::StatusOr<LabelledImages> Play(const numerics::LogMelShape& shape, int classes, int64_t first,
                                    int64_t count) {
  Spectrograms images(shape, count);
  std::vector<float> clip(shape.samples);
  for (int64_t row = 0; row < count; ++row) {
    numerics::RandomAddress address = {.purpose = numerics::Purpose::kGeneratedData,
                                       .item = static_cast<uint64_t>(first + row)};
    const numerics::RandomStream stream(address);
    address.draw = 1;
    numerics::RandomStream(address).FillUniform(-0.02F, 0.02F, clip);
    const uint64_t label = stream.Below(0, classes);
    // From 300 Hz to 6 kHz.
    const double height = (static_cast<double>(label) + 0.4 + (0.2 * stream.Unit(1))) / classes;
    const double half_waves = 600 * numerics::Exp(3 * height) / static_cast<double>(shape.rate);
    const double beats = static_cast<double>(2 * (label % 3)) / static_cast<double>(shape.samples);
    const double volume = 0.3 + (0.4 * stream.Unit(2));
    const double phase = 2 * stream.Unit(3);
    for (int i = 0; i < shape.samples; ++i) {
      const double swell = numerics::CosPi(beats * i);
      clip[i] +=
          static_cast<float>(volume * swell * swell * numerics::SinPi(phase + (half_waves * i)));
    }
    VERBATIM_RETURN_IF_ERROR(images.Set(row, clip, static_cast<uint8_t>(label)));
  }
  return std::move(images).Finish();
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedSpeech& config = data.GetExtension(generated_speech);
  const numerics::LogMelShape shape = {.samples = config.samples(),
                                       .window = config.window(),
                                       .hop = config.hop(),
                                       .bands = config.bands()};
  if (shape.window % 2 != 0 || shape.window > shape.samples) {
    return BadInput("data.generated_speech.window is ", shape.window,
                    "; it takes an even number, at most samples");
  }
  if (config.clips() * shape.bands * shape.frames() > kMaxValues) {
    return BadInput("data.generated_speech would exceed 1 GiB; use fewer clips, bands or frames");
  }
  VERBATIM_ASSIGN_OR_RETURN(const LabelledImages train,
                            Play(shape, config.classes(), 0, config.clips()));
  VERBATIM_ASSIGN_OR_RETURN(const LabelledImages validation,
                            Play(shape, config.classes(), config.clips(), config.clips() / 4));
  return ImageRecords(train, validation);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const GeneratedSpeech& config = data.GetExtension(generated_speech);
  return OpenImages(records, {.classes = config.classes(),
                              .standardize = true,
                              .rule = {{.test = config.test_fraction()}, split_seed}});
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_speech", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim

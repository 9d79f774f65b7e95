// The log-mel front end and the readers of speech.
#include <archive.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "data/audio/generated_speech.pb.h"
#include "data/audio/speech_commands.pb.h"
#include "data/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "numerics/log_mel.h"
#include "numerics/random.h"
#include "numerics/runtime.h"

namespace verbatim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

// The textbook formulas in double, for the default window, hop and bands.
std::vector<double> ReferenceFrame(std::span<const float> clip, int64_t frame) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const auto corner = [](int i) {
    return 700 * (std::pow(10, std::log10(1 + (8000.0 / 700)) * i / 41) - 1);
  };
  const int64_t last = std::ssize(clip) - 1;
  std::vector<double> bands(40);
  for (int bin = 0; bin <= 240; ++bin) {
    std::complex<double> sum;
    for (int n = 0; n < 480; ++n) {
      const int64_t at = last - std::abs(last - std::abs((frame * 160) + n - 240));
      sum += clip[at] * (0.5 - (0.5 * std::cos(kTurn * n / 480))) *
             std::polar(1.0, -kTurn * bin * n / 480);
    }
    const double hertz = bin * 16000.0 / 480;
    for (int b = 0; b < 40; ++b) {
      const double weight = std::min((hertz - corner(b)) / (corner(b + 1) - corner(b)),
                                     (corner(b + 2) - hertz) / (corner(b + 2) - corner(b + 1)));
      bands[b] += std::max(0.0, weight) * std::norm(sum);
    }
  }
  for (double& band : bands) band = std::log(band + 1e-9);
  return bands;
}

TEST(LogMel, AgreesWithFloat64AndKeepsItsBits) {
  const numerics::LogMelShape shape = {.samples = 1600};
  std::vector<float> clips(16 * shape.samples);
  numerics::RandomStream({}).FillUniform(-1, 1, clips);
  std::fill_n(&clips[600], 600, 0);
  const auto compute = [&] {
    std::vector<float> out(16 * shape.bands * shape.frames());
    numerics::LogMel(shape).Compute(clips, out);
    return out;
  };
  numerics::SetThreads(3);
  const std::vector<float> images = compute();
  for (int64_t frame = 0; frame < shape.frames(); ++frame) {
    const std::vector<double> bands = ReferenceFrame(std::span(clips).first(1600), frame);
    for (int b = 0; b < 40; ++b) EXPECT_NEAR(images[(b * shape.frames()) + frame], bands[b], 2e-5);
  }
  numerics::SetThreads(1);
  for (const std::string& isa : numerics::AvailableIsas()) {
    ASSERT_TRUE(numerics::SetIsa(isa));
    EXPECT_TRUE(compute() == images) << isa;
  }
  ASSERT_TRUE(numerics::SetIsa(numerics::AvailableIsas().front()));
}

TEST(GeneratedSpeech, TheLoudestBandRisesWithTheLabel) {
  Data data;
  GeneratedSpeech& config = *data.MutableExtension(generated_speech);
  config.set_classes(4);
  config.set_clips(20);
  config.set_samples(480);
  config.set_window(96);
  config.set_hop(32);
  config.set_bands(16);
  const auto dataset = Open(data, {});
  EXPECT_THAT(WholeSplit(*dataset, Split::kValidation).at("images").shape,
              ElementsAre(5, 16, 16, 1));
  for (int64_t i = 0; i < 20; ++i) {
    const auto image = Row<float>(*dataset, Split::kTrain, i, "images");
    const int64_t band = (std::ranges::max_element(image) - image.begin()) / 16;
    EXPECT_NEAR(band, 3 + (3 * Row<int64_t>(*dataset, Split::kTrain, i, "labels")[0]), 1);
  }
  config.set_window(97);
  EXPECT_THAT(Decode(data, {}), HasSubstr("an even number"));
}

class SpeechFiles : public testing::Test {
 protected:
  // Clips 0 to 3 of each word train, 4 and 5 validate, and 6 and 7 test.
  SpeechFiles() {
    config_.add_keyword("yes");
    config_.set_unknown_ratio(0.5);
    config_.set_silence_ratio(1);
    // Only the part that serves validation makes a sound.
    std::vector<int16_t> noise(160'000);
    std::fill_n(&noise[128'000], 16'000, 5000);
    files_.push_back({"_background_noise_/hum.wav", Wav(noise)});
    for (const char* word : {"yes", "cat", "dog"}) {
      for (int i = 0; i < 8; ++i) {
        const std::string path = absl::StrCat(word, "/", i, ".wav");
        files_.push_back({path, Wav(std::vector<int16_t>(100 + (files_.size() * 900), 300))});
        if (i >= 4) files_[(i - 4) / 2].bytes += path + "\n";
      }
    }
  }

  Files Packed() const {
    return {{"s.tgz", Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_GZIP)}};
  }

  Files files_ = {{"validation_list.txt", ""}, {"testing_list.txt", ""}};
  Data data_;
  SpeechCommands& config_ = *data_.MutableExtension(speech_commands);
};

TEST_F(SpeechFiles, ListsGiveTheSplitsAndRatiosTheBalance) {
  const auto dataset = Open(data_, Packed());
  EXPECT_THAT(dataset->ClassNames(), ElementsAre("yes", "unknown", "silence"));
  EXPECT_TRUE(dataset->shape().standardized);
  const Arrays train = WholeSplit(*dataset, Split::kTrain);
  EXPECT_THAT(train.at("images").shape, ElementsAre(10, 40, 101, 1));
  EXPECT_THAT(Values<int64_t>(train, "labels"), ElementsAre(1, 1, 0, 0, 0, 0, 2, 2, 2, 2));
  EXPECT_EQ(dataset->size(Split::kValidation), 5);
  EXPECT_EQ(dataset->size(Split::kTest), 0);
}

TEST_F(SpeechFiles, NoNoiseServesTwoSplits) {
  config_.set_test_split(true);
  const auto dataset = Open(data_, Packed());
  for (const Split split : {Split::kTrain, Split::kValidation, Split::kTest}) {
    ASSERT_GT(dataset->size(split), 0);
    for (int64_t i = 0; i < dataset->size(split); ++i) {
      const auto [least, most] = std::ranges::minmax(Row<float>(*dataset, split, i, "images"));
      const bool silence = Row<int64_t>(*dataset, split, i, "labels")[0] == 2;
      EXPECT_EQ(least == most, silence && split != Split::kValidation);
    }
  }
}

TEST_F(SpeechFiles, OrderPackingAndStrayFilesChangeNothing) {
  const std::string clean = Decode(data_, Packed());
  ASSERT_EQ(clean.size(), 64);
  files_[0].bytes = "\xEF\xBB\xBF\r\n" + files_[0].bytes;
  files_.insert(files_.end(), {{"yes/._0.wav", "?"}, {"_background_noise_/README.md", "?"}});
  std::ranges::reverse(files_);
  const std::string tar = Pack(files_, ARCHIVE_FORMAT_TAR, ARCHIVE_FILTER_NONE);
  const auto piece = [&](size_t i) { return tar.substr(std::min(tar.size(), i * 5000), 5000); };
  EXPECT_EQ(Decode(data_, {{.name = "s.tar", .bytes = "", .piece = piece}}), clean);
  for (SourceBytes& file : files_) file.in_folder = file.name;
  EXPECT_EQ(Decode(data_, files_), clean);
}

TEST_F(SpeechFiles, DamageIsRefusedWithFileAndOffset) {
  Files cut = Packed();
  cut[0].bytes.resize(cut[0].bytes.size() / 2);
  EXPECT_THAT(Decode(data_, cut), MatchesRegex("s.tgz: offset [0-9]+ of .*"));
  const std::string whole = files_[3].bytes;
  files_[3].bytes = Wav(std::vector<int16_t>(10), 44100);
  EXPECT_THAT(Decode(data_, Packed()),
              StartsWith("s.tgz/folder/yes/0.wav: offset 24: its sample rate is 44100, not 16000"));
  files_[3].bytes = "OggS" + whole.substr(4);
  EXPECT_THAT(Decode(data_, Packed()), HasSubstr("yes/0.wav: offset 0: not a WAV file"));
  files_[3].bytes = whole.substr(0, 100);
  EXPECT_THAT(Decode(data_, Packed()), HasSubstr("yes/0.wav: offset 40: a chunk of"));
  files_[1].bytes += "yes/4.wav\n";
  EXPECT_THAT(Decode(data_, Packed()), HasSubstr("testing_list.txt:7: \"yes/4.wav\" is in both"));
  files_.pop_back();
  EXPECT_THAT(Decode(data_, Packed()), HasSubstr(":6: \"dog/7.wav\" is not among the clips"));
}

}  // namespace
}  // namespace verbatim

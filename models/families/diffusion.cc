// A denoising diffusion model (Ho, Jain and Abbeel, 2020): a U-Net learns to predict the noise that
// was mixed into an image. It draws by DDIM (Song, Meng and Ermon, 2021).
#include <torch/nn/modules/conv.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/conv_norm.h"
#include "models/families/diffusion.pb.h"
#include "models/layers/layer_list.h"
#include "models/layers/perceptron.h"
#include "models/layers/sinusoids.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

constexpr int64_t kDrawingSteps = 50;

class DoubleConv : public LayerList<ConvNorm> {
 public:
  DoubleConv(int64_t in, int64_t out) {
    Add(ConvNorm::Options{.in = in, .out = out, .kernel = 3, .bias = true});
    Add(ConvNorm::Options{.in = out, .out = out, .kernel = 3, .bias = true});
  }
};

class UpLevel : public nn::Module {
 public:
  UpLevel(int64_t in, int64_t out)
      : enlarge_(register_module(
            "enlarge", nn::ConvTranspose2d(nn::ConvTranspose2dOptions(in, out, 2).stride(2)))),
        mix_(AddLayer<DoubleConv>(*this, "mix", 2 * out, out)) {}

  at::Tensor Forward(const at::Tensor& x, const at::Tensor& skipped) {
    return mix_->Forward(at::cat({skipped, enlarge_(x)}, 1));
  }

 private:
  nn::ConvTranspose2d enlarge_;
  std::shared_ptr<DoubleConv> mix_;
};

// [2, timestep]: by how much the image and the noise count in their mixture.
at::Tensor Schedule(int64_t timesteps) {
  at::Tensor table = at::empty({2, timesteps}, at::kFloat);
  auto values = table.accessor<float, 2>();
  const auto count = static_cast<double>(timesteps);
  double kept = 1;
  for (int64_t t = 0; t < timesteps; ++t) {
    kept *= 1 - ((0.1 + (19.9 * static_cast<double>(t) / (count - 1))) / count);
    values[0][t] = static_cast<float>(std::sqrt(kept));
    values[1][t] = static_cast<float>(std::sqrt(1 - kept));
  }
  return table;
}

class DiffusionNetwork : public Network {
 public:
  DiffusionNetwork(const Diffusion& config, const DataShape& data)
      : image_shape_({data.height, data.width, data.channels}),
        schedule_(Schedule(config.timesteps())),
        time_features_(
            Sinusoids(config.timesteps(), config.time_features() / 2).transpose(0, 1).flatten(1)),
        down_(AddLayer<LayerList<DoubleConv>>(*this, "down")),
        up_(AddLayer<LayerList<UpLevel>>(*this, "up")) {
    int32_t width = static_cast<int32_t>(data.channels);
    for (const int32_t next : config.width()) down_->Add(std::exchange(width, next), next);
    time_ = AddLayer<Perceptron>(*this, "time", config.time_features(), std::array{width}, width);
    for (int level = config.width_size() - 1; level > 0; --level)
      up_->Add(config.width(level), config.width(level - 1));
    out_ = register_module("out", nn::Conv2d(config.width(0), data.channels, 1));
  }

  Loss TrainingLoss(const Batch& batch) override {
    const at::Tensor squares = SquaredErrors(batch);
    return {squares.sum(), squares.numel()};
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const Loss loss = TrainingLoss(batch);
    tally.Add("loss", loss.sum.item<double>());
    tally.Add("values", static_cast<double>(loss.terms));
  }

  Metrics Summarize(const Tally& tally) const override {
    return {{"loss", tally.Total("loss") / tally.Total("values")}};
  }

  Batch Predict(const Batch& batch) override {
    return {{"loss", SquaredErrors(batch).flatten(1).mean(1)}};
  }

  at::Tensor DrawImages(int64_t count) override {
    at::Tensor x = at::randn({count, image_shape_[0], image_shape_[1], image_shape_[2]});
    const auto time_at = [&](int64_t i) {
      return at::full({count}, (i * schedule_.size(1) / kDrawingSteps) - 1, at::kLong);
    };
    for (int64_t i = kDrawingSteps;; --i) {
      const auto [signal, noise] = Shares(time_at(i));
      const at::Tensor image = ((x - (noise * Noise(x, time_at(i)))) / signal).clamp(-1, 1);
      if (i == 1) return (image + 1) / 2;
      const auto [next_signal, next_noise] = Shares(time_at(i - 1));
      x = (next_signal * image) + (next_noise * ((x - (signal * image)) / noise));
    }
  }

 private:
  std::array<at::Tensor, 2> Shares(const at::Tensor& times) const {
    const at::Tensor both = schedule_.index_select(1, times).view({2, -1, 1, 1, 1});
    return {both[0], both[1]};
  }

  // Of images [batch, row, column, channel]. The time enters at the narrowest level.
  at::Tensor Noise(const at::Tensor& noisy, const at::Tensor& times) {
    std::vector<at::Tensor> skipped;
    at::Tensor x = noisy.movedim(-1, 1);
    for (int64_t level = 0; level < down_->size(); ++level) {
      x = (*down_)[level].Forward(level == 0 ? x : at::max_pool2d(x, 2));
      skipped.push_back(x);
    }
    const at::Tensor time = time_->Forward(time_features_.index_select(0, times).to(x.dtype()));
    x = (x.movedim(1, -1) + time.view({x.size(0), 1, 1, -1})).movedim(-1, 1);
    for (int64_t level = 0; level < up_->size(); ++level)
      x = (*up_)[level].Forward(x, skipped[up_->size() - 1 - level]);
    return out_(x).movedim(1, -1);
  }

  at::Tensor SquaredErrors(const Batch& batch) {
    const at::Tensor images = (batch.at("images").to(out_->weight.device()) * 2) - 1;
    const at::Tensor times = at::randint(schedule_.size(1), {images.size(0)}, at::kLong);
    const at::Tensor drawn = at::randn_like(images);
    const auto [signal, noise] = Shares(times);
    return (Noise((signal * images) + (noise * drawn), times) - drawn).square();
  }

  std::array<int64_t, 3> image_shape_;
  at::Tensor schedule_;
  at::Tensor time_features_;  // [timestep, feature]
  std::shared_ptr<LayerList<DoubleConv>> down_;
  std::shared_ptr<LayerList<UpLevel>> up_;
  std::shared_ptr<Perceptron> time_;
  nn::Conv2d out_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Diffusion& config = model.GetExtension(diffusion);
  if (data.channels == 0 || data.standardized)
    return BadInput("model.diffusion needs images that are not standardized");
  if (config.time_features() % 2 != 0)
    return BadInput("model.diffusion.time_features is ", config.time_features(),
                    " but must be even");
  const int halvings = config.width_size() - 1;
  if (std::countr_zero<uint64_t>(data.height | data.width) < halvings) {
    return BadInput("model.diffusion.width halves the images ", halvings, " times, which ",
                    data.height, "x", data.width, " pixels do not allow");
  }
  return std::make_shared<DiffusionNetwork>(config, data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.diffusion", {Create});

}  // namespace
}  // namespace verbatim

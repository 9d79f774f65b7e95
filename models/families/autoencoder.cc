// A dense autoencoder. An image's anomaly score is the mean squared error of its reconstruction.
#include <cstdint>
#include <memory>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/families/autoencoder.pb.h"
#include "models/layers/perceptron.h"
#include "models/network.h"

namespace verbatim {
namespace {

class AutoencoderNetwork : public Network {
 public:
  AutoencoderNetwork(const Autoencoder& config, int64_t pixels)
      : normal_label_(config.normal_label()) {
    const std::vector<int32_t> reversed(config.hidden().rbegin(), config.hidden().rend());
    encoder_ = register_module(
        "encoder", std::make_shared<Perceptron>(pixels, config.hidden(), config.code()));
    decoder_ =
        register_module("decoder", std::make_shared<Perceptron>(config.code(), reversed, pixels));
  }

  Loss TrainingLoss(const Batch& batch) override {
    const at::Tensor squares = SquaredErrors(batch);
    return {squares.sum(), squares.numel()};
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const at::Tensor score_tensor = SquaredErrors(batch).mean(1).cpu();
    const auto scores = score_tensor.accessor<float, 1>();
    const auto labels = batch.at("labels").accessor<int64_t, 1>();
    for (int64_t i = 0; i < scores.size(0); ++i) {
      tally.Add(labels[i] == normal_label_ ? "normal" : "anomalous", scores[i]);
    }
  }

  // The loss leaves the anomalies out, so that it can be set against the training loss.
  Metrics Summarize(const Tally& tally) const override {
    return {{"loss", tally.Total("normal") / static_cast<double>(tally.List("normal").size())},
            {"auc", AreaUnderRoc(tally.List("anomalous"), tally.List("normal"))}};
  }

  Batch Predict(const Batch& batch) override {
    return {{"squared_error", SquaredErrors(batch).mean(1)}};
  }

 private:
  at::Tensor SquaredErrors(const Batch& batch) {
    const at::Tensor pixels = batch.at("images").flatten(1);
    const at::Tensor errors = decoder_->Forward(encoder_->Forward(pixels)) - pixels;
    return errors * errors;
  }

  int64_t normal_label_;
  std::shared_ptr<Perceptron> encoder_;
  std::shared_ptr<Perceptron> decoder_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Autoencoder& config = model.GetExtension(autoencoder);
  if (data.channels == 0) return BadInput("model.autoencoder needs data that is made of images");
  if (config.normal_label() >= data.classes) {
    return BadInput("model.autoencoder.normal_label is ", config.normal_label(),
                    " but the data's labels end at ", data.classes - 1);
  }
  return std::make_shared<AutoencoderNetwork>(config, data.height * data.width * data.channels);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.autoencoder", {Create});

}  // namespace
}  // namespace verbatim

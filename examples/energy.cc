// An energy model: each feature is the length of the responses of two filters.
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>

#include "base/registry.h"
#include "base/status.h"
#include "energy.pb.h"
#include "models/network.h"

namespace my_models {
namespace {

using verbatim::Batch;
using verbatim::Tally;

class EnergyNetwork : public verbatim::Network {
 public:
  EnergyNetwork(int64_t pixels, int64_t pairs, int64_t classes)
      : even_(register_module("even", torch::nn::Linear(pixels, pairs))),
        odd_(register_module("odd", torch::nn::Linear(pixels, pairs))),
        head_(register_module("head", torch::nn::Linear(pairs, classes))) {}

  verbatim::Loss TrainingLoss(const Batch& batch) override {
    return {LossSum(Scores(batch), batch), batch.at("labels").numel()};
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const at::Tensor scores = Scores(batch);
    tally.Add("loss", LossSum(scores, batch).item<double>());
    tally.Add("hits", scores.argmax(1).eq(batch.at("labels")).sum().item<double>());
    tally.Add("images", static_cast<double>(scores.size(0)));
  }

  verbatim::Metrics Summarize(const Tally& tally) const override {
    return {{"loss", tally.Total("loss") / tally.Total("images")},
            {"accuracy", tally.Total("hits") / tally.Total("images")}};
  }

 private:
  at::Tensor Scores(const Batch& batch) {
    const at::Tensor pixels = batch.at("images").flatten(1);
    return head_(at::hypot(even_(pixels), odd_(pixels)));
  }

  static at::Tensor LossSum(const at::Tensor& scores, const Batch& batch) {
    return at::cross_entropy_loss(scores, batch.at("labels"), {}, at::Reduction::Sum);
  }

  torch::nn::Linear even_;
  torch::nn::Linear odd_;
  torch::nn::Linear head_;
};

absl::StatusOr<std::shared_ptr<verbatim::Network>> Create(const verbatim::Model& model,
                                                          const verbatim::DataShape& data) {
  if (data.channels == 0 || data.classes == 0) {
    return verbatim::BadInput("model.energy needs images with labels");
  }
  return std::make_shared<EnergyNetwork>(data.height * data.width * data.channels,
                                         model.GetExtension(energy).pairs(), data.classes);
}

const bool kRegistered =
    verbatim::Registry<verbatim::ModelFamily>::Add("my_models.energy", {Create});

}  // namespace
}  // namespace my_models

// DLRM (Naumov et al., 2019) in the small form of MLPerf EDU: the features are joined, not crossed.
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/dlrm.pb.h"
#include "models/network.h"
#include "models/perceptron.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

class DlrmNetwork : public Network {
 public:
  DlrmNetwork(const Dlrm& config, const DataShape& data) {
    const int64_t width = config.embedding_width();
    const auto list = register_module("tables", std::make_shared<nn::Module>());
    for (const int64_t rows : data.categories) {
      tables_.push_back(
          list->register_module(absl::StrCat(tables_.size()), nn::Embedding(rows, width)));
      nn::init::normal_(tables_.back()->weight, 0, config.embedding_std());
    }
    bottom_ = register_module("bottom",
                              std::make_shared<Perceptron>(data.numbers, config.bottom(), width));
    const int64_t joined = (1 + std::ssize(tables_)) * width;
    top_ = register_module("top", std::make_shared<Perceptron>(joined, config.top(), 1));
  }

  Loss TrainingLoss(const Batch& batch) override { return CrossEntropy(Scores(batch), batch); }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const at::Tensor scores = Scores(batch);
    const Loss loss = CrossEntropy(scores, batch);
    tally.Add("loss", loss.sum.item<double>());
    tally.Add("rows", static_cast<double>(loss.terms));
    tally.Add("hits", scores.gt(0).eq(batch.at("labels")).sum().item<double>());
  }

  Metrics Summarize(const Tally& tally) const override {
    return {{"loss", tally.Total("loss") / tally.Total("rows")},
            {"accuracy", tally.Total("hits") / tally.Total("rows")}};
  }

 private:
  // The log-odds of label 1.
  at::Tensor Scores(const Batch& batch) {
    std::vector<at::Tensor> features = {bottom_->Forward(batch.at("numbers")).relu()};
    for (int64_t i = 0; i < std::ssize(tables_); ++i) {
      features.push_back(tables_[i](batch.at("categories").select(1, i)));
    }
    return top_->Forward(at::cat(features, 1)).squeeze(1);
  }

  static Loss CrossEntropy(const at::Tensor& scores, const Batch& batch) {
    const at::Tensor labels = batch.at("labels").to(scores.dtype());
    return {at::binary_cross_entropy_with_logits(scores, labels, {}, {}, at::Reduction::Sum),
            labels.numel()};
  }

  std::vector<nn::Embedding> tables_;
  std::shared_ptr<Perceptron> bottom_;
  std::shared_ptr<Perceptron> top_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  if (data.numbers == 0 || data.classes != 2) {
    return BadInput("model.dlrm needs a table with numbers and two classes");
  }
  return std::make_shared<DlrmNetwork>(model.GetExtension(dlrm), data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.dlrm", {Create});

}  // namespace
}  // namespace verbatim

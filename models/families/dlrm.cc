// DLRM (Naumov et al., 2019) in the small form of MLPerf EDU: the features are joined, not crossed.
#include <torch/nn/init.h>
#include <torch/nn/modules/embedding.h>

#include <cstdint>
#include <memory>
#include <numbers>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/families/dlrm.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/hashed_row.h"
#include "models/layers/layer_list.h"
#include "models/layers/perceptron.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

// Each gives the features [batch, width] of the categories [batch, column].
class Tables : public nn::Module {
 public:
  virtual std::vector<at::Tensor> Forward(const at::Tensor& categories) = 0;
};

class TablePerColumn : public Tables {
 public:
  TablePerColumn(const Dlrm& config, const DataShape& data) {
    for (const int64_t rows : data.categories) {
      tables_.push_back(register_module(absl::StrCat(tables_.size()),
                                        nn::Embedding(rows, config.embedding_width())));
      nn::init::normal_(tables_.back()->weight, 0, config.embedding_std());
    }
  }

  std::vector<at::Tensor> Forward(const at::Tensor& categories) override {
    std::vector<at::Tensor> features(tables_.size());
    for (int64_t i = 0; i < std::ssize(tables_); ++i)
      features[i] = tables_[i](categories.select(1, i));
    return features;
  }

 private:
  std::vector<nn::Embedding> tables_;
};

class SharedTable : public Tables {
 public:
  explicit SharedTable(const Dlrm& config) : config_(config.hashed_table()) {
    // Uniform, since half a billion normal values would take ten times as long to draw.
    const double bound = std::numbers::sqrt3 * config.embedding_std();
    const at::Tensor weight = at::empty({config_.rows(), config_.width()}).uniform_(-bound, bound);
    table_ = register_module(
        "hashed",
        nn::Embedding(
            nn::EmbeddingOptions(config_.rows(), config_.width()).sparse(true)._weight(weight)));
  }

  std::vector<at::Tensor> Forward(const at::Tensor& categories) override {
    const at::Tensor rows = categories.clone();
    auto ids = rows.accessor<int64_t, 2>();
    for (int64_t i = 0; i < ids.size(0); ++i) {
      for (int column = 0; column < config_.key_size(); ++column) {
        ids[i][column] = HashedRow(ids[i][column], config_.key(column), config_.rows());
      }
    }
    return {table_(rows).flatten(1)};
  }

 private:
  Dlrm::HashedTable config_;
  nn::Embedding table_ = nullptr;
};

class DlrmNetwork : public BinaryClassifier {
 public:
  DlrmNetwork(const Dlrm& config, const DataShape& data) {
    const int64_t width = config.embedding_width();
    int64_t row_width = width;
    if (config.has_hashed_table()) {
      tables_ = AddLayer<SharedTable>(*this, "tables", config);
      row_width = config.hashed_table().width();
    } else {
      tables_ = AddLayer<TablePerColumn>(*this, "tables", config, data);
    }
    bottom_ = AddLayer<Perceptron>(*this, "bottom", data.numbers, config.bottom(), width);
    top_ = AddLayer<Perceptron>(*this, "top", width + (std::ssize(data.categories) * row_width),
                                config.top(), 1);
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    std::vector<at::Tensor> features = tables_->Forward(batch.at("categories"));
    features.insert(features.begin(), bottom_->Forward(batch.at("numbers")).relu());
    return top_->Forward(at::cat(features, 1)).squeeze(1);
  }

  std::shared_ptr<Tables> tables_;
  std::shared_ptr<Perceptron> bottom_;
  std::shared_ptr<Perceptron> top_;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const Dlrm& config = model.GetExtension(dlrm);
  if (data.numbers == 0 || data.categories.empty() || data.classes != 2) {
    return BadInput("model.dlrm needs a table with numbers, categories and two classes");
  }
  if (config.has_hashed_table() &&
      config.hashed_table().key_size() != std::ssize(data.categories)) {
    return BadInput("model.dlrm.hashed_table needs a key for each of the ", data.categories.size(),
                    " columns of categories");
  }
  return std::make_shared<DlrmNetwork>(config, data);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.dlrm", {Create});

}  // namespace
}  // namespace verbatim

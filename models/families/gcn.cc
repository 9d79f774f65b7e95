// A graph convolutional network (Kipf and Welling, 2017). Every pass covers the whole graph, and
// the batch says which nodes count.
#include <torch/nn/init.h>
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "base/registry.h"
#include "base/status.h"
#include "data/graph.h"
#include "models/families/gcn.pb.h"
#include "models/layers/classifier.h"
#include "models/layers/layer_list.h"
#include "models/layers/sparse_product.h"

namespace verbatim {
namespace {

namespace nn = torch::nn;

// It borrows the matrix's bytes.
SparseRows RowsOf(const SparseMatrix& matrix) {
  const Batch parts =
      AsBatch({{"starts", matrix.starts}, {"columns", matrix.columns}, {"values", matrix.values}});
  return {parts.at("starts"), parts.at("columns"), parts.at("values")};
}

struct GraphLayer : nn::Module {
  GraphLayer(int64_t in, int64_t out)
      : weight(register_parameter("weight", at::empty({in, out}))),
        bias(register_parameter("bias", at::zeros({out}))) {
    nn::init::xavier_uniform_(weight);
  }

  at::Tensor weight;
  at::Tensor bias;
};

class GcnNetwork : public Classifier {
 public:
  GcnNetwork(const Gcn& config, const DataShape& data, const SparseMatrix& features,
             const SparseMatrix& propagation)
      : dropout_(config.dropout()),
        graph_(data.shared),
        features_(RowsOf(features)),
        propagation_(RowsOf(propagation)),
        layers_(AddLayer<LayerList<GraphLayer>>(*this, "layers")) {
    int64_t width = features.width;
    for (const int64_t next : config.hidden()) layers_->Add(std::exchange(width, next), next);
    head_ = register_module("head", nn::Linear(width, data.classes));
  }

 private:
  at::Tensor Scores(const Batch& batch) override {
    at::Tensor x;
    for (int64_t i = 0; i < layers_->size(); ++i) {
      const GraphLayer& layer = (*layers_)[i];
      const at::Tensor own = i == 0 ? features_.Times(layer.weight) : x.mm(layer.weight);
      x = at::dropout((propagation_.Times(own) + layer.bias).relu(), dropout_, is_training());
    }
    return head_(x.index_select(0, batch.at("nodes")));
  }

  double dropout_;
  Arrays graph_;  // Owns the bytes of the next two.
  SparseRows features_;
  SparseRows propagation_;
  std::shared_ptr<LayerList<GraphLayer>> layers_;
  nn::Linear head_ = nullptr;
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  const std::optional<SparseMatrix> features = SparseMatrix::From(data.shared, kNodeFeatures);
  const std::optional<SparseMatrix> propagation = SparseMatrix::From(data.shared, kPropagation);
  if (!features || !propagation) return BadInput("model.gcn needs a graph");
  return std::make_shared<GcnNetwork>(model.GetExtension(gcn), data, *features, *propagation);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.gcn", {Create});

}  // namespace
}  // namespace verbatim

// What a model family implements. A network is ordinary torch::nn code: it runs inside a
// PortableScope, which supplies its arithmetic and its random numbers.
#ifndef VERBATIM_MODELS_NETWORK_H_
#define VERBATIM_MODELS_NETWORK_H_

#include <torch/nn/module.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "models/metrics.h"

namespace verbatim {

class Model;  // models/model.proto

// A dataset's batch. Its tensors must not be written to.
using Batch = std::map<std::string, at::Tensor, std::less<>>;

// The tensors borrow the arrays' bytes.
Batch AsBatch(const Arrays& arrays);

// A sum and its number of terms, not their mean, so that shards of unequal weight add up rightly.
struct Loss {
  at::Tensor sum;
  int64_t terms = 0;
};

class Network : public torch::nn::Module {
 public:
  virtual Loss TrainingLoss(const Batch& batch) = 0;

  // Notes how one batch went, and turns the notes on all batches into metrics.
  virtual void Evaluate(const Batch& batch, Tally& tally) = 0;
  virtual Metrics Summarize(const Tally& tally) const = 0;

  // For tokens [batch, position], the scores [batch, position, token] of the tokens that follow.
  // Undefined unless this is a language model.
  virtual at::Tensor NextTokenScores(const at::Tensor& /*tokens*/) { return {}; }
};

// Goes into Registry<ModelFamily> under the name of the config's extension.
struct ModelFamily {
  // InvalidArgument, naming the field, if the config contradicts itself or the data.
  absl::StatusOr<std::shared_ptr<Network>> (*create)(const Model& model, const DataShape& data);
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_NETWORK_H_

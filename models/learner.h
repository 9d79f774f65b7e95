// A network as the training loop sees it: arrays in, arrays out, under portable numerics. This is
// the one boundary at which LibTorch's exceptions are caught, and its header needs no LibTorch.
#ifndef VERBATIM_MODELS_LEARNER_H_
#define VERBATIM_MODELS_LEARNER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "models/metrics.h"
#include "numerics/random.h"

namespace verbatim {

class Model;
class Network;

struct Parameter {
  std::string name;
  std::vector<int64_t> shape;
  std::span<float> values;
};

// The gradient of a sum of losses.
struct Gradient {
  double loss_sum = 0;
  int64_t terms = 0;
  std::vector<std::span<float>> by_parameter;
  std::shared_ptr<void> owner;
};

class Learner {
 public:
  // `copies` is how many arrays of the parameters' size the caller will need in all. If they cannot
  // fit in memory, the model is refused before any of it is filled.
  static absl::StatusOr<Learner> Create(const Model& model, const DataShape& data, uint64_t seed,
                                        int copies);

  std::span<const Parameter> parameters() const { return parameters_; }

  absl::StatusOr<Gradient> Differentiate(const Arrays& batch,
                                         const numerics::RandomAddress& address);
  absl::Status Evaluate(const Arrays& batch, const numerics::RandomAddress& address, Tally& tally);
  Metrics Summarize(const Tally& tally) const;
  // The scores of each token that could follow `tokens`.
  absl::StatusOr<std::vector<float>> NextTokenScores(std::span<const int64_t> tokens);

 private:
  explicit Learner(std::shared_ptr<Network> network);

  std::shared_ptr<Network> network_;
  std::vector<Parameter> parameters_;
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LEARNER_H_

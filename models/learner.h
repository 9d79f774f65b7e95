// A network as the training loop sees it: arrays in, arrays out. This is the one boundary at which
// LibTorch's exceptions are caught, and its header needs no LibTorch.
#ifndef VERBATIM_MODELS_LEARNER_H_
#define VERBATIM_MODELS_LEARNER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "models/gradient.h"
#include "models/metrics.h"
#include "numerics/random.h"

namespace verbatim {

class Model;
struct NetworkParts;

// Whose kernels compute. Initial weights and random draws are the same under all.
struct Arithmetic {
  bool native = false;    // LibTorch's stock kernels.
  bool bfloat16 = false;  // Only with those.
  std::string device = "cpu";
  int revision = 1;  // The spec's numerics_revision.
};

// Runs `body`, which works on a Learner's arrays, and returns a failure of their GPU as a status.
absl::Status CatchingGpuErrors(absl::FunctionRef<absl::Status()> body);

// Portable arithmetic keeps the parameters, the buffers and their gradients on its device. Native
// arithmetic keeps them on the host, and its device learns of writes to them at the next SetStep()
// or MoveBuffers(). Tables are always on the host. The device is idle whenever a call returns.
class Learner {
 public:
  // `copies` is how many arrays of the dense parameters' size the caller will need in all. If they
  // cannot fit in memory, the model is refused before any of it is filled.
  static absl::StatusOr<Learner> Create(const Model& model, const DataShape& data, uint64_t seed,
                                        int copies, const Arithmetic& arithmetic = {});
  // The parameter_count() that the model would have. It fills no memory.
  static absl::StatusOr<int64_t> CountParameters(const Model& model, const DataShape& data);
  // Likewise the shapes of its parameters and tables, by name.
  static absl::StatusOr<std::map<std::string, std::vector<int64_t>>> ParameterShapes(
      const Model& model, const DataShape& data);

  // The one that was asked for, unless the model computes its own gradients, on the host.
  const std::string& device() const { return arithmetic_.device; }

  // Those with dense gradients.
  std::span<const Parameter> parameters() const;
  // The embedding tables with sparse gradients.
  std::span<const Parameter> tables() const;
  std::span<const Parameter> buffers() const;
  // Of the parameters and the tables.
  int64_t parameter_count() const;
  // If so, an example has no gradient of its own.
  bool has_batch_statistics() const;

  void SetStep(int64_t step);

  // It leaves the buffers as they were. To `by_example`, if given, it appends each example's own
  // gradient: the parameters and then the tables, end to end.
  absl::StatusOr<Gradient> Differentiate(const Arrays& batch,
                                         const numerics::RandomAddress& address,
                                         std::vector<float>* by_example = nullptr);
  // By the mean change of the `passes` that were added up in the gradient.
  void MoveBuffers(const Gradient& gradient, int64_t passes);

  absl::Status Evaluate(const Arrays& batch, const numerics::RandomAddress& address, Tally& tally);
  Metrics Summarize(const Tally& tally) const;
  // The columns of Network::Predict.
  absl::StatusOr<Arrays> Predict(const Arrays& batch, const numerics::RandomAddress& address);
  // The scores of each token that could follow `tokens`.
  absl::StatusOr<std::vector<float>> NextTokenScores(std::span<const int64_t> tokens);
  // As in Network::DrawImages.
  absl::StatusOr<Array> DrawImages(int64_t count, uint64_t seed);

 private:
  Learner(std::shared_ptr<NetworkParts> parts, const Model& model, Arithmetic arithmetic);

  template <typename Body>
  auto Computing(const numerics::RandomAddress& address, Body body);
  template <typename Body>
  auto Evaluating(const numerics::RandomAddress& address, Body body);

  std::shared_ptr<NetworkParts> parts_;
  std::string family_;  // The extension of the model.
  Arithmetic arithmetic_;
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LEARNER_H_

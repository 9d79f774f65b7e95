// The optimiser: how a gradient changes the parameters, and what it remembers between steps.
#ifndef VERBATIM_PIPELINE_TRAIN_UPDATE_RULE_H_
#define VERBATIM_PIPELINE_TRAIN_UPDATE_RULE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "models/learner.h"
#include "numerics/buffer.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// The L2 norm of the mean loss's gradient.
double Norm(const Gradient& gradient);

class UpdateRule {
 public:
  // The arrays that are remembered for each parameter.
  static constexpr int kSlots = 2;

  UpdateRule(Optimizer config, std::span<const Parameter> parameters);

  // Averages, clips and applies the gradient in one pass. `norm` is Norm(gradient).
  void Apply(const Gradient& gradient, double norm, int64_t step, double learning_rate);

  // Named "SLOT/PARAMETER", and zero at first.
  std::span<const Parameter> state() const { return state_; }

 private:
  Optimizer config_;
  std::span<const Parameter> parameters_;
  std::vector<Parameter> state_;  // kSlots for each parameter.
  std::vector<numerics::FloatBuffer> buffers_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_UPDATE_RULE_H_

#include "pipeline/train/update_rule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/elementary.h"
#include "numerics/isa/routines.h"
#include "numerics/parallel.h"
#include "numerics/reduce.h"

namespace verbatim {

double Norm(const Gradient& gradient) {
  double squares = 0;
  for (const std::span<float> part : gradient.by_parameter) squares += numerics::SumSquares(part);
  return std::sqrt(squares) / static_cast<double>(gradient.terms);
}

UpdateRule::UpdateRule(Optimizer config, std::span<const Parameter> parameters)
    : config_(std::move(config)), parameters_(parameters) {
  for (const Parameter& parameter : parameters) {
    for (const char* slot : {"mean/", "square/"}) {
      buffers_.push_back(numerics::AllocateFloats(std::ssize(parameter.values)));
      const std::span<float> values(buffers_.back().get(), parameter.values.size());
      std::ranges::fill(values, 0.0F);
      state_.push_back({slot + parameter.name, parameter.shape, values});
    }
  }
}

void UpdateRule::Apply(const Gradient& gradient, double norm, int64_t step, double learning_rate) {
  const AdamW& adamw = config_.adamw();
  const double clipping =
      config_.clip_norm() > 0 ? std::min(1.0, config_.clip_norm() / (norm + 1e-6)) : 1;
  const auto single = [](double value) { return static_cast<float>(value); };
  const numerics::AdamWFactors factors = {
      .gradient_scale = single(clipping / static_cast<double>(gradient.terms)),
      .one_minus_beta1 = single(1 - adamw.beta1()),
      .beta2 = single(adamw.beta2()),
      .one_minus_beta2 = single(1 - adamw.beta2()),
      .inverse_root_correction = single(1 / std::sqrt(1 - numerics::Power(adamw.beta2(), step))),
      .epsilon = single(adamw.epsilon()),
      .decay = single(1 - (learning_rate * adamw.weight_decay())),
      .step_size = single(learning_rate / (1 - numerics::Power(adamw.beta1(), step))),
  };
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const std::span<float> weights = parameters_[i].values;
    numerics::ParallelRanges(std::ssize(weights), 4, [&](int64_t begin, int64_t end) {
      numerics::ActiveRoutines().adamw(end - begin, factors, &gradient.by_parameter[i][begin],
                                       &weights[begin], &state_[kSlots * i].values[begin],
                                       &state_[(kSlots * i) + 1].values[begin]);
    });
  }
}

}  // namespace verbatim

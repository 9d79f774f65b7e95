// The optimisers of `fused=True`, tensor by tensor.
#include <cmath>

#include "numerics/functions.h"
#include "numerics/torch/general/tools.h"

namespace verbatim::numerics::general {
namespace {

void RefuseScaling(Given scale, Given found_infinity) {
  if (scale.given || found_infinity.given) Refuse("with a GradScaler");
}

Tensor Decayed(In grad, In weight, double decay, bool maximize) {
  const Tensor downhill = maximize ? -grad : grad;
  return decay == 0 ? downhill : downhill.add(weight, decay);
}

template <bool kDecoupled>
void Adam(List weights, List grads, List means, List squares, List largest, List steps, double rate,
          double beta1, double beta2, double decay, double epsilon, bool amsgrad, bool maximize,
          Given scale, Given found_infinity) {
  RefuseScaling(scale, found_infinity);
  for (size_t i = 0; i < weights.size(); ++i) {
    const auto step = steps.at(i).item<double>();
    const Tensor grad = Decayed(grads.at(i), weights[i], kDecoupled ? 0 : decay, maximize);
    if (kDecoupled && decay != 0) weights[i].mul_(1 - (rate * decay));
    means.at(i).lerp_(grad, 1 - beta1);
    squares.at(i).mul_(beta2).addcmul_(grad, grad, 1 - beta2);
    const Tensor square = amsgrad ? largest.at(i).clamp_min_(squares[i]) : squares[i];
    const Tensor spread = square.sqrt().div_(std::sqrt(1 - math::Pow(beta2, step))).add_(epsilon);
    weights[i].addcdiv_(means[i], spread, -rate / (1 - math::Pow(beta1, step)));
  }
}

void Sgd(List weights, List grads, List velocities, double decay, double momentum, double rate,
         double dampening, bool nesterov, bool maximize, bool is_first_step, Given scale,
         Given found_infinity) {
  RefuseScaling(scale, found_infinity);
  for (size_t i = 0; i < weights.size(); ++i) {
    Tensor grad = Decayed(grads.at(i), weights[i], decay, maximize);
    if (momentum != 0) {
      In velocity = is_first_step ? velocities.at(i).copy_(grad)
                                  : velocities.at(i).mul_(momentum).add_(grad, 1 - dampening);
      grad = nesterov ? grad.add(velocity, momentum) : velocity;
    }
    weights[i].add_(grad, -rate);
  }
}

void Adagrad(List weights, List grads, List sums, List steps, double rate, double rate_decay,
             double decay, double epsilon, bool maximize, Given scale, Given found_infinity) {
  RefuseScaling(scale, found_infinity);
  for (size_t i = 0; i < weights.size(); ++i) {
    const Tensor grad = Decayed(grads.at(i), weights[i], decay, maximize);
    const Tensor spread = sums.at(i).addcmul_(grad, grad).sqrt().add_(epsilon);
    weights[i].addcdiv_(grad, spread,
                        -rate / (1 + ((steps.at(i).item<double>() - 1) * rate_decay)));
  }
}

const bool kOptimizers = RegisterGeneralOps({
    {"_fused_adagrad_", Typed<Adagrad>},
    {"_fused_adagrad_.tensor_lr", Typed<Adagrad>},
    {"_fused_adam_", Typed<Adam<false>>},
    {"_fused_adam_.tensor_lr", Typed<Adam<false>>},
    {"_fused_adamw_", Typed<Adam<true>>},
    {"_fused_adamw_.tensor_lr", Typed<Adam<true>>},
    {"_fused_sgd_", Typed<Sgd>},
    {"_fused_sgd_.tensor_lr", Typed<Sgd>},
});

}  // namespace

}  // namespace verbatim::numerics::general

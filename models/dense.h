// torch::nn::Linear, with the same weights and bits, but through at::linear. That is one portable
// op, where the stock layer takes several.
#ifndef VERBATIM_MODELS_DENSE_H_
#define VERBATIM_MODELS_DENSE_H_

#include <ATen/ops/linear.h>
#include <torch/nn/modules/linear.h>

namespace verbatim {

class Dense : public torch::nn::Linear {
 public:
  using Linear::Linear;

  at::Tensor operator()(const at::Tensor& x) const {
    return at::linear(x, (*this)->weight, (*this)->bias);
  }
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_DENSE_H_

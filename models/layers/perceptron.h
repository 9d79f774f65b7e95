#ifndef VERBATIM_MODELS_LAYERS_PERCEPTRON_H_
#define VERBATIM_MODELS_LAYERS_PERCEPTRON_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/dense.h"

namespace verbatim {

// Linear layers with an activation and dropout between each two, and none after the last.
class Perceptron : public torch::nn::Module {
 public:
  Perceptron(int64_t inputs, std::span<const int32_t> hidden, int64_t outputs, double dropout = 0,
             at::Tensor (*activation)(const at::Tensor&) = at::relu)
      : dropout_(dropout), activation_(activation) {
    for (const int64_t width : hidden) {
      Append(inputs, width);
      inputs = width;
    }
    Append(inputs, outputs);
  }

  at::Tensor Forward(at::Tensor x) {
    for (size_t i = 0; i < layers_.size(); ++i) {
      if (i > 0) x = activation_(x);
      if (i > 0 && dropout_ > 0) x = at::dropout(x, dropout_, is_training());
      x = layers_[i](x);
    }
    return x;
  }

 private:
  void Append(int64_t inputs, int64_t outputs) {
    layers_.push_back(register_module(absl::StrCat(layers_.size()), Dense(inputs, outputs)));
  }

  double dropout_;
  at::Tensor (*activation_)(const at::Tensor&);
  std::vector<Dense> layers_;
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_PERCEPTRON_H_

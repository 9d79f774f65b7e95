#ifndef VERBATIM_MODELS_LAYERS_LAYER_LIST_H_
#define VERBATIM_MODELS_LAYERS_LAYER_LIST_H_

#include <torch/nn/module.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace verbatim {

// Layers of one kind, named 0, 1, 2 and so on.
template <typename Layer>
class LayerList : public torch::nn::Module {
 public:
  template <typename... Arguments>
  Layer& Add(Arguments&&... arguments) {
    layers_.push_back(
        register_module(std::to_string(layers_.size()),
                        std::make_shared<Layer>(std::forward<Arguments>(arguments)...)));
    return *layers_.back();
  }

  Layer& operator[](size_t index) { return *layers_[index]; }
  int64_t size() const { return std::ssize(layers_); }

  // Through each in turn.
  template <typename... More>
  at::Tensor Forward(at::Tensor x, const More&... more) {
    for (const auto& layer : layers_) x = layer->Forward(x, more...);
    return x;
  }

 private:
  std::vector<std::shared_ptr<Layer>> layers_;
};

// Makes a layer and registers it with its owner.
template <typename Layer, typename... Arguments>
std::shared_ptr<Layer> AddLayer(torch::nn::Module& owner, const std::string& name,
                                Arguments&&... arguments) {
  return owner.register_module(name,
                               std::make_shared<Layer>(std::forward<Arguments>(arguments)...));
}

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_LAYER_LIST_H_

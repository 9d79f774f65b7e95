// An experiment's model in stock LibTorch and float64, with the optimiser of its spec.
#ifndef VERBATIM_TESTS_ORACLE_STOCK_MODEL_H_
#define VERBATIM_TESTS_ORACLE_STOCK_MODEL_H_

#include <torch/optim/optimizer.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "models/learner.h"
#include "models/network.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

at::Tensor Doubles(std::span<const float> values);

class StockModel {
 public:
  // It starts from the learner's weights.
  StockModel(Experiment spec, const DataShape& data, const Learner& learner,
             at::ScalarType type = at::kDouble);

  Network& network() const { return *network_; }

  // The loss of a batch, with the random numbers that Verbatim would draw at the address.
  Loss LossOf(const Arrays& batch, const numerics::RandomAddress& address) const;
  // Of the losses so far, dense and flat.
  at::Tensor GradientOf(const std::string& parameter) const;

  struct Outcome {
    double loss;
    double norm;
  };
  Outcome Step(int64_t step, std::span<const Arrays> shards, double rate);

 private:
  void UpdateByAdadelta(const std::string& name, const at::Tensor& weight, double rate);
  void UpdateTable(const std::string& name, const at::Tensor& weight, double rate);

  Experiment spec_;
  at::ScalarType type_;
  std::shared_ptr<Network> network_;
  // LibTorch's own where it has one; the others are transcribed from their definitions.
  std::map<std::string, std::unique_ptr<torch::optim::Optimizer>> optimizers_;
  std::map<std::string, at::Tensor> slots_;
};

}  // namespace verbatim

#endif  // VERBATIM_TESTS_ORACLE_STOCK_MODEL_H_

#include "tests/oracle/stock_model.h"

#include <fnmatch.h>
#include <torch/library.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>

#include <cmath>
#include <optional>
#include <utility>

#include "base/extension.h"
#include "base/registry.h"

namespace verbatim {
namespace {

namespace optim = torch::optim;
using Generator = std::optional<at::Generator>;

// Stock LibTorch would draw other numbers, so in this program it draws Verbatim's.
numerics::RandomAddress next_draw;

numerics::RandomStream NextStream() {
  const numerics::RandomStream stream(next_draw);
  ++next_draw.draw;
  return stream;
}

// NOLINTBEGIN(performance-unnecessary-value-param): these are the ops' signatures.
at::Tensor& DrawMask(at::Tensor& out, double probability, Generator /*generator*/) {
  std::vector<float> values(out.numel());
  NextStream().FillBernoulli(probability, values);
  return out.copy_(Doubles(values).view_as(out));
}

at::Tensor& DrawNormal(at::Tensor& out, double mean, double deviation, Generator /*generator*/) {
  std::vector<float> values(out.numel());
  NextStream().FillNormal(mean, deviation, values);
  return out.copy_(Doubles(values).view_as(out));
}

at::Tensor& DrawWhole(at::Tensor& out, int64_t from, std::optional<int64_t> to,
                      Generator /*generator*/) {
  const numerics::RandomStream stream = NextStream();
  for (int64_t i = 0; i < out.numel(); ++i)
    out.data_ptr<int64_t>()[i] = from + stream.Below(i, *to - from);
  return out;
}
// NOLINTEND(performance-unnecessary-value-param)

TORCH_LIBRARY_IMPL(aten, CPU, library) {
  library.impl("bernoulli_.float", DrawMask);
  library.impl("normal_", DrawNormal);
  library.impl("random_.from", DrawWhole);
}

double DecayOf(const Optimizer& config, const std::string& name, double otherwise) {
  for (const DecayGroup& group : config.decay_group()) {
    for (const std::string& pattern : group.parameters()) {
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return group.weight_decay();
    }
  }
  return otherwise;
}

template <typename Algorithm, typename Options, typename Config>
std::unique_ptr<optim::Optimizer> MakeAdam(const at::Tensor& weight, const Config& adam,
                                           double decay) {
  return std::make_unique<Algorithm>(
      std::vector{weight},
      Options().betas({adam.beta1(), adam.beta2()}).eps(adam.epsilon()).weight_decay(decay));
}

std::unique_ptr<optim::Optimizer> MakeOptimizer(const Optimizer& config, const std::string& name,
                                                const at::Tensor& weight) {
  if (config.has_sgd()) {
    return std::make_unique<optim::SGD>(
        std::vector{weight}, optim::SGDOptions(1)
                                 .momentum(config.sgd().momentum())
                                 .weight_decay(DecayOf(config, name, config.sgd().weight_decay())));
  }
  if (config.has_adam()) {
    return MakeAdam<optim::Adam, optim::AdamOptions>(
        weight, config.adam(), DecayOf(config, name, config.adam().weight_decay()));
  }
  return MakeAdam<optim::AdamW, optim::AdamWOptions>(
      weight, config.adamw(), DecayOf(config, name, config.adamw().weight_decay()));
}

}  // namespace

at::Tensor Doubles(std::span<const float> values) {
  return AsBatch({{"", Array::View(values, {std::ssize(values)})}}).at("").to(at::kDouble);
}

StockModel::StockModel(Experiment spec, const DataShape& data, const Learner& learner,
                       at::ScalarType type)
    : spec_(std::move(spec)),
      type_(type),
      network_(Registry<ModelFamily>::Find(ChosenExtension(spec_.model()))
                   ->create(spec_.model(), data)
                   .value()) {
  network_->to(type_);
  const auto tensors = network_->named_parameters();
  for (const auto group : {learner.parameters(), learner.tables()}) {
    for (const Parameter& own : group)
      tensors[own.name].detach().copy_(Doubles(own.values).view(own.shape));
  }
  if (spec_.optimizer().has_adadelta()) return;
  for (const Parameter& own : learner.parameters()) {
    optimizers_[own.name] = MakeOptimizer(spec_.optimizer(), own.name, tensors[own.name]);
  }
}

Loss StockModel::LossOf(const Arrays& batch, const numerics::RandomAddress& address) const {
  next_draw = address;
  Batch tensors = AsBatch(batch);
  for (auto& [name, tensor] : tensors) {
    if (tensor.is_floating_point()) tensor = tensor.to(type_);
  }
  return network_->TrainingLoss(tensors);
}

at::Tensor StockModel::GradientOf(const std::string& parameter) const {
  return network_->named_parameters()[parameter].grad().to_dense().flatten();
}

StockModel::Outcome StockModel::Step(int64_t step, std::span<const Arrays> shards, double rate) {
  network_->zero_grad();
  // Each shard starts from the step's buffers, and the step ends with their mean.
  const std::vector<at::Tensor> buffers = network_->buffers();
  std::vector<at::Tensor> before;
  std::vector<at::Tensor> sums;
  for (const at::Tensor& buffer : buffers) {
    before.push_back(buffer.clone());
    sums.push_back(at::zeros_like(buffer));
  }
  double loss = 0;
  double terms = 0;
  for (uint64_t shard = 0; shard < shards.size(); ++shard) {
    for (size_t i = 0; i < buffers.size(); ++i) buffers[i].copy_(before[i]);
    const Loss part = LossOf(shards[shard], {spec_.seed(), numerics::Purpose::kTraining,
                                             static_cast<uint64_t>(step), shard});
    part.sum.backward();
    for (size_t i = 0; i < buffers.size(); ++i) sums[i] += buffers[i];
    loss += part.sum.item<double>();
    terms += static_cast<double>(part.terms);
  }
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i].copy_(sums[i] / std::ssize(shards));

  const at::NoGradGuard no_grad;
  double squares = 0;
  for (const at::Tensor& weight : network_->parameters()) {
    squares += weight.mutable_grad().div_(terms).to_dense().square().sum().item<double>();
  }
  const double norm = std::sqrt(squares);
  const double limit = spec_.optimizer().clip_norm();
  for (const auto& item : network_->named_parameters()) {
    if (limit > 0 && norm > limit) item->grad().mul_(limit / norm);
    if (item->grad().is_sparse()) {
      UpdateTable(item.key(), *item, rate);
    } else if (spec_.optimizer().has_adadelta()) {
      UpdateByAdadelta(item.key(), *item, rate);
    } else {
      optimizers_.at(item.key())->param_groups()[0].options().set_lr(rate);
      optimizers_.at(item.key())->step();
    }
  }
  return {loss / terms, norm};
}

void StockModel::UpdateByAdadelta(const std::string& name, const at::Tensor& weight, double rate) {
  const Adadelta& config = spec_.optimizer().adadelta();
  at::Tensor& squares = slots_.try_emplace("squares " + name, at::zeros_like(weight)).first->second;
  at::Tensor& updates = slots_.try_emplace("updates " + name, at::zeros_like(weight)).first->second;
  const at::Tensor grad = weight.grad() + (weight * config.weight_decay());
  squares.lerp_(grad.square(), 1 - config.rho());
  const at::Tensor update =
      grad * (updates + config.epsilon()).sqrt() / (squares + config.epsilon()).sqrt();
  updates.lerp_(update.square(), 1 - config.rho());
  weight.sub_(update, rate);
}

void StockModel::UpdateTable(const std::string& name, const at::Tensor& weight, double rate) {
  const RowwiseAdagrad& config = spec_.optimizer().sparse();
  const at::Tensor grad = weight.grad().to_dense();
  at::Tensor& sums = slots_.try_emplace(name, weight.new_zeros({weight.size(0), 1})).first->second;
  sums += grad.square().mean(1, /*keepdim=*/true);
  weight.sub_(grad / (sums.sqrt() + config.epsilon()), rate * config.rate_factor());
}

}  // namespace verbatim

// REINFORCE (Williams, 1992) with a learnt baseline. An example is an episode, which the policy
// plays when the loss is asked for.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "base/status.h"
#include "models/families/reinforce.pb.h"
#include "models/layers/episodes.h"
#include "models/layers/layer_list.h"
#include "models/layers/perceptron.h"
#include "models/network.h"

namespace verbatim {
namespace {

std::vector<double> Doubles(const at::Tensor& tensor) {
  const at::Tensor copy = tensor.to(at::kCPU, at::kDouble).contiguous();
  return {copy.data_ptr<double>(), copy.data_ptr<double>() + copy.numel()};
}

template <typename T>
at::Tensor Copy(std::span<const T> values, const at::TensorOptions& options) {
  return at::from_blob(const_cast<T*>(values.data()), {std::ssize(values)},
                       c10::CppTypeToScalarType<T>::value)
      .to(options, /*non_blocking=*/false, /*copy=*/true);
}

class ReinforceNetwork : public Network {
 public:
  ReinforceNetwork(Reinforce config, std::shared_ptr<const Simulator> simulator)
      : config_(std::move(config)),
        simulator_(std::move(simulator)),
        policy_(AddNetwork("policy", simulator_->actions())),
        value_(AddNetwork("value", 1)),
        recent_rewards_(register_buffer("recent_rewards", at::zeros({config_.recent_steps()}))) {}

  Loss TrainingLoss(const Batch& batch) override {
    const std::vector<Episode> episodes = PlayEpisodes(batch);
    double rewards = 0;
    for (const Episode& episode : episodes) rewards += episode.TotalReward();
    recent_rewards_[std::max<int64_t>(step() - 1, 0) % config_.recent_steps()].fill_(
        rewards / static_cast<double>(episodes.size()));
    return {LossOf(episodes), std::ssize(episodes)};
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const std::vector<Episode> episodes = PlayEpisodes(batch);
    tally.Add("loss", LossOf(episodes).item<double>());
    for (const Episode& episode : episodes) tally.Add("rewards", episode.TotalReward());
  }

  Metrics Summarize(const Tally& tally) const override {
    const auto episodes = static_cast<double>(tally.List("rewards").size());
    const std::vector<double> recent = Doubles(recent_rewards_);
    const int64_t steps = std::min(step(), std::ssize(recent));
    return {{"loss", tally.Total("loss") / episodes},
            {"reward", tally.Total("rewards") / episodes},
            {"recent_reward", std::accumulate(recent.begin(), recent.begin() + steps, 0.0) /
                                  static_cast<double>(steps)}};
  }

  Batch Predict(const Batch& batch) override {
    std::vector<double> rewards;
    for (const Episode& episode : PlayEpisodes(batch)) rewards.push_back(episode.TotalReward());
    return {{"reward", Copy<double>(rewards, at::kFloat)}};
  }

 private:
  std::shared_ptr<Perceptron> AddNetwork(const char* name, int64_t outputs) {
    return AddLayer<Perceptron>(*this, name, simulator_->state_size(), config_.hidden(), outputs,
                                /*dropout=*/0, at::tanh);
  }

  at::Tensor Floats(std::span<const double> values) const {
    return Copy(values, recent_rewards_.options());
  }
  at::Tensor States(std::span<const double> states) const {
    return Floats(states).view({-1, simulator_->state_size()});
  }

  std::vector<Episode> PlayEpisodes(const Batch& batch) {
    const at::NoGradGuard no_grad;
    return Play(*simulator_, Doubles(batch.at("starts")), Doubles(batch.at("draws")),
                [&](std::span<const double> states) {
                  return Doubles(policy_->Forward(States(states)).softmax(1));
                });
  }

  // Each episode adds the mean over its steps.
  at::Tensor LossOf(std::span<const Episode> episodes) {
    Episode all;
    std::vector<double> returns;
    std::vector<double> shares;
    for (const Episode& episode : episodes) {
      all.states.insert(all.states.end(), episode.states.begin(), episode.states.end());
      all.actions.insert(all.actions.end(), episode.actions.begin(), episode.actions.end());
      const std::vector<double> own = StandardizedReturns(episode.rewards, config_.discount());
      returns.insert(returns.end(), own.begin(), own.end());
      shares.resize(returns.size(), 1 / static_cast<double>(own.size()));
    }
    const at::Tensor states = States(all.states);
    const at::Tensor actions = Copy<int64_t>(all.actions, states.options().dtype(at::kLong));
    const at::Tensor log_chances = policy_->Forward(states).log_softmax(1);
    const at::Tensor advantages = Floats(returns) - value_->Forward(states).squeeze(1);
    const at::Tensor surprises = at::nll_loss(log_chances, actions, {}, at::Reduction::None);
    const at::Tensor entropies = -(log_chances.exp() * log_chances).sum(1);
    const at::Tensor losses = (surprises * advantages.detach()) +
                              (advantages.square() * config_.value_weight()) -
                              (entropies * config_.entropy_weight());
    return (losses * Floats(shares)).sum();
  }

  Reinforce config_;
  std::shared_ptr<const Simulator> simulator_;
  std::shared_ptr<Perceptron> policy_;
  std::shared_ptr<Perceptron> value_;
  at::Tensor recent_rewards_;  // A ring, with a place for each step.
};

absl::StatusOr<std::shared_ptr<Network>> Create(const Model& model, const DataShape& data) {
  if (data.simulator == nullptr) return BadInput("model.reinforce needs a simulator as its data");
  return std::make_shared<ReinforceNetwork>(model.GetExtension(reinforce), data.simulator);
}

const bool kRegistered = Registry<ModelFamily>::Add("verbatim.reinforce", {Create});

}  // namespace
}  // namespace verbatim

// Playing episodes in a simulator, and what their steps are worth. It needs no LibTorch.
#ifndef VERBATIM_MODELS_LAYERS_EPISODES_H_
#define VERBATIM_MODELS_LAYERS_EPISODES_H_

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "data/simulator.h"

namespace verbatim {

struct Episode {
  double TotalReward() const { return std::accumulate(rewards.begin(), rewards.end(), 0.0); }

  std::vector<double> states;  // Before each step, end to end.
  std::vector<int64_t> actions;
  std::vector<double> rewards;
};

// From states [count, state], the chances [count, action].
using Policy = absl::FunctionRef<std::vector<double>(std::span<const double> states)>;

// Plays all episodes side by side. `starts` is [episode, state] and `draws` [episode, step]. A step
// takes the first action at which the chances add up to more than its draw.
std::vector<Episode> Play(const Simulator& simulator, std::span<const double> starts,
                          std::span<const double> draws, Policy policy);

// The discounted reward from each step on, brought to mean 0 and sample deviation 1.
std::vector<double> StandardizedReturns(std::span<const double> rewards, double discount);

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_EPISODES_H_

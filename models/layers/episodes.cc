#include "models/layers/episodes.h"

#include <cmath>
#include <numeric>

namespace verbatim {
namespace {

int64_t Choose(std::span<const double> chances, double draw) {
  int64_t action = 0;
  double total = chances[0];
  while (total <= draw && action + 1 < std::ssize(chances)) total += chances[++action];
  return action;
}

}  // namespace

std::vector<Episode> Play(const Simulator& simulator, std::span<const double> starts,
                          std::span<const double> draws, Policy policy) {
  const int64_t size = simulator.state_size();
  const int64_t actions = simulator.actions();
  std::vector<Episode> episodes(starts.size() / size);
  const size_t most_steps = draws.size() / episodes.size();
  std::vector<size_t> playing(episodes.size());
  std::iota(playing.begin(), playing.end(), 0);
  std::vector<double> states(starts.begin(), starts.end());
  for (size_t step = 0; step < most_steps && !playing.empty(); ++step) {
    const std::vector<double> chances = policy(states);
    std::vector<size_t> still_playing;
    std::vector<double> next_states;
    for (size_t i = 0; i < playing.size(); ++i) {
      Episode& episode = episodes[playing[i]];
      const std::span<double> state = std::span(states).subspan(i * size, size);
      episode.states.insert(episode.states.end(), state.begin(), state.end());
      episode.actions.push_back(Choose(std::span(chances).subspan(i * actions, actions),
                                       draws[(playing[i] * most_steps) + step]));
      const Simulator::Outcome outcome = simulator.Step(state, episode.actions.back());
      episode.rewards.push_back(outcome.reward);
      if (outcome.ended) continue;
      still_playing.push_back(playing[i]);
      next_states.insert(next_states.end(), state.begin(), state.end());
    }
    playing.swap(still_playing);
    states.swap(next_states);
  }
  return episodes;
}

std::vector<double> StandardizedReturns(std::span<const double> rewards, double discount) {
  std::vector<double> returns(rewards.begin(), rewards.end());
  for (size_t i = returns.size(); i > 1; --i) returns[i - 2] += discount * returns[i - 1];
  const auto count = static_cast<double>(returns.size());
  const double mean = std::accumulate(returns.begin(), returns.end(), 0.0) / count;
  double squares = 0;
  for (const double value : returns) squares += (value - mean) * (value - mean);
  const double deviation = count > 1 ? std::sqrt(squares / (count - 1)) : 0;
  for (double& value : returns) value = (value - mean) / (deviation + 1e-8);
  return returns;
}

}  // namespace verbatim

#include "pipeline/train/sample.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/status.h"
#include "models/learner.h"
#include "numerics/elementary.h"
#include "numerics/random.h"
#include "pipeline/train/state.h"

namespace verbatim {
namespace {

// `unit` lies in [0, 1).
int64_t Draw(std::span<const float> scores, double temperature, double unit) {
  const auto best = std::ranges::max_element(scores);
  if (temperature == 0) return best - scores.begin();
  std::vector<double> running;
  double total = 0;
  for (const double score : scores) {
    total += numerics::Exp((score - *best) / temperature);
    running.push_back(total);
  }
  return std::upper_bound(running.begin(), running.end() - 1, unit * total) - running.begin();
}

}  // namespace

absl::Status SampleText(const Experiment& spec, const Dataset& dataset, const Arrays& weights,
                        const SampleOptions& options,
                        const std::function<void(std::string_view)>& write) {
  const Tokenizer* tokenizer = dataset.tokenizer();
  if (tokenizer == nullptr) return BadInput("the experiment is not a language model");
  if (!(options.temperature >= 0)) return BadInput("the temperature must be 0 or more");
  absl::StatusOr<std::vector<int64_t>> tokens = tokenizer->Encode(options.prompt);
  if (!tokens.ok()) return WithContext(tokens.status(), "the prompt");
  if (tokens->empty()) return BadInput("the prompt needs at least one character");
  VERBATIM_ASSIGN_OR_RETURN(
      Learner learner, Learner::Create(spec.model(), dataset.shape(), spec.seed(), /*copies=*/1));
  VERBATIM_RETURN_IF_ERROR(WithContext(Assign(weights, learner.parameters()), "the weights"));

  const numerics::RandomStream stream(
      {.seed = options.seed, .purpose = numerics::Purpose::kSampling});
  for (int64_t i = 0; i < options.tokens; ++i) {
    // Later positions were never trained.
    const int64_t excess = std::ssize(*tokens) - dataset.shape().context;
    if (excess > 0) tokens->erase(tokens->begin(), tokens->begin() + excess);
    VERBATIM_ASSIGN_OR_RETURN(const std::vector<float> scores, learner.NextTokenScores(*tokens));
    if (!std::ranges::all_of(scores, [](float score) { return std::isfinite(score); })) {
      return BadInput("the weights give scores that are not finite");
    }
    tokens->push_back(Draw(scores, options.temperature, stream.Unit(i)));
    write(tokenizer->Decode(std::span(*tokens).last(1)));
  }
  return absl::OkStatus();
}

}  // namespace verbatim

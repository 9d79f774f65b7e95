// The loss and metrics that every next-token model shares.
#ifndef VERBATIM_MODELS_LANGUAGE_MODEL_H_
#define VERBATIM_MODELS_LANGUAGE_MODEL_H_

#include "models/network.h"
#include "numerics/elementary.h"

namespace verbatim {

// A subclass supplies NextTokenScores. Batches hold "tokens" and "targets", both [batch, position].
class LanguageModel : public Network {
 public:
  Loss TrainingLoss(const Batch& batch) override {
    return CrossEntropy(NextTokenScores(batch.at("tokens")), batch.at("targets"));
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const at::Tensor scores = NextTokenScores(batch.at("tokens"));
    const Loss loss = CrossEntropy(scores, batch.at("targets"));
    tally.Add("loss", loss.sum.item<double>());
    tally.Add("tokens", static_cast<double>(loss.terms));
    tally.Add("hits", scores.argmax(-1).eq(batch.at("targets")).sum().item<double>());
  }

  Metrics Summarize(const Tally& tally) const override {
    const double loss = tally.Total("loss") / tally.Total("tokens");
    return {{"loss", loss},
            {"accuracy", tally.Total("hits") / tally.Total("tokens")},
            {"perplexity", numerics::Exp(loss)}};
  }

  // Each window's mean loss.
  Batch Predict(const Batch& batch) override {
    const at::Tensor scores = NextTokenScores(batch.at("tokens")).log_softmax(-1);
    return {
        {"loss", scores.gather(-1, batch.at("targets").unsqueeze(-1)).flatten(1).mean(1).neg()}};
  }

 private:
  static Loss CrossEntropy(const at::Tensor& scores, const at::Tensor& targets) {
    return {at::cross_entropy_loss(scores.flatten(0, 1), targets.flatten(), {}, at::Reduction::Sum),
            targets.numel()};
  }
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LANGUAGE_MODEL_H_

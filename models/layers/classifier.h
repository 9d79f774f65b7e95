// The losses and metrics that classifiers share. Batches hold "labels" [batch].
#ifndef VERBATIM_MODELS_LAYERS_CLASSIFIER_H_
#define VERBATIM_MODELS_LAYERS_CLASSIFIER_H_

#include "models/network.h"

namespace verbatim {

// What follows from a summed loss and a predicted class for each example.
class ClassifierBase : public Network {
 public:
  Loss TrainingLoss(const Batch& batch) override {
    const at::Tensor& labels = batch.at("labels");
    return {CrossEntropy(Scores(batch), labels), labels.numel()};
  }

  void Evaluate(const Batch& batch, Tally& tally) override {
    const at::Tensor scores = Scores(batch);
    const at::Tensor& labels = batch.at("labels");
    tally.Add("loss", CrossEntropy(scores, labels).item<double>());
    tally.Add("examples", static_cast<double>(labels.numel()));
    tally.Add("hits", Classes(scores).eq(labels).sum().item<double>());
  }

  Metrics Summarize(const Tally& tally) const override {
    return {{"loss", tally.Total("loss") / tally.Total("examples")},
            {"accuracy", tally.Total("hits") / tally.Total("examples")}};
  }

  Batch Predict(const Batch& batch) override {
    const at::Tensor scores = Scores(batch);
    return {{"prediction", Classes(scores)}, {"probability", Confidence(scores)}};
  }

 protected:
  virtual at::Tensor Scores(const Batch& batch) = 0;

 private:
  virtual at::Tensor CrossEntropy(const at::Tensor& scores, const at::Tensor& labels) const = 0;
  virtual at::Tensor Classes(const at::Tensor& scores) const = 0;
  // The probability of the predicted class.
  virtual at::Tensor Confidence(const at::Tensor& scores) const = 0;
};

// A subclass supplies Scores [batch, class].
class Classifier : public ClassifierBase {
 private:
  at::Tensor CrossEntropy(const at::Tensor& scores, const at::Tensor& labels) const override {
    return at::cross_entropy_loss(scores, labels, {}, at::Reduction::Sum);
  }
  at::Tensor Classes(const at::Tensor& scores) const override { return scores.argmax(1); }
  at::Tensor Confidence(const at::Tensor& scores) const override {
    return scores.softmax(1).amax(1);
  }
};

// A subclass supplies Scores [batch], the log-odds of label 1.
class BinaryClassifier : public ClassifierBase {
 private:
  at::Tensor CrossEntropy(const at::Tensor& scores, const at::Tensor& labels) const override {
    return at::binary_cross_entropy_with_logits(scores, labels.to(scores.dtype()), {}, {},
                                                at::Reduction::Sum);
  }
  at::Tensor Classes(const at::Tensor& scores) const override { return scores.gt(0).to(at::kLong); }
  at::Tensor Confidence(const at::Tensor& scores) const override { return scores.abs().sigmoid(); }
};

}  // namespace verbatim

#endif  // VERBATIM_MODELS_LAYERS_CLASSIFIER_H_

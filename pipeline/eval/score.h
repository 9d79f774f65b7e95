// A trained model's metrics and predictions on the examples of one split.
#ifndef VERBATIM_PIPELINE_EVAL_SCORE_H_
#define VERBATIM_PIPELINE_EVAL_SCORE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "models/learner.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

struct Examples {
  const Dataset* dataset = nullptr;
  Split split = Split::kValidation;
  // These two are as in data/new_examples.h.
  bool labelled = true;
  std::vector<std::string> names = {};
  std::vector<std::string> target_names = {};
};

Examples ExamplesOf(const Dataset& dataset, Split split);

// The batches and random numbers are those of the run's last validation, and so are the bits.
absl::StatusOr<Metrics> ScoreExamples(const Experiment& spec, const Examples& examples,
                                      Learner& learner);

// A header and a line for each example: its name, the model's columns, and its label or targets.
absl::StatusOr<std::string> PredictionsCsv(const Experiment& spec, const Examples& examples,
                                           Learner& learner);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_EVAL_SCORE_H_

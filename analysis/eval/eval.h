// Scoring a finished run on a split of its data, or on a new file.
#ifndef VERBATIM_ANALYSIS_EVAL_EVAL_H_
#define VERBATIM_ANALYSIS_EVAL_EVAL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"
#include "evidence/context.h"
#include "evidence/lookup.h"
#include "models/learner.h"
#include "models/metrics.h"
#include "pipeline/spec/experiment.pb.h"

namespace verbatim {

// A trained model's metrics and predictions on the examples of one split.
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

struct EvalOptions {
  Split split = Split::kValidation;
  std::string file = {};         // If not empty, it takes the place of the validation split.
  std::string predictions = {};  // A CSV file to write, or empty.
  Device device = {};
};

struct Evaluation {
  int64_t examples = 0;
  Metrics metrics;  // Empty for a file without answers.
};

// `recording` has weights.
absl::StatusOr<Evaluation> Eval(Context& context, const Recording& recording,
                                const EvalOptions& options);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_EVAL_EVAL_H_

// What a model must beat: predictors that ignore their input, or nearly so.
#ifndef VERBATIM_ANALYSIS_DATA_SUMMARY_BASELINES_H_
#define VERBATIM_ANALYSIS_DATA_SUMMARY_BASELINES_H_

#include <string>
#include <vector>

#include "data/dataset.h"

namespace verbatim {

struct Baseline {
  std::string predictor;  // Such as "commonest_class".
  std::string metric;     // As the models name it.
  double value = 0;
};

// Each learns from the training split and is scored on the validation split. Of either it sees at
// most 20,000 examples, evenly spread.
std::vector<Baseline> TrivialBaselines(const Dataset& dataset);

}  // namespace verbatim

#endif  // VERBATIM_ANALYSIS_DATA_SUMMARY_BASELINES_H_

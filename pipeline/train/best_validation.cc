#include "pipeline/train/best_validation.h"

#include <limits>

namespace verbatim {
namespace {

double Badness(const Validation::KeepBest& rule, const StepRecord& step) {
  for (const Metric& metric : step.validation()) {
    if (metric.name() == MetricOf(rule))
      return rule.has_lowest() ? metric.value() : -metric.value();
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

bool Replaces(const Validation& validation, const StepRecord& step, const StepRecord* kept) {
  if (step.validation().empty()) return false;
  return kept == nullptr || !validation.has_keep_best() ||
         Badness(validation.keep_best(), step) < Badness(validation.keep_best(), *kept);
}

const StepRecord* KeptValidation(const Validation& validation, const Curve& curve) {
  const StepRecord* kept = nullptr;
  for (const StepRecord& step : curve.step()) {
    if (Replaces(validation, step, kept)) kept = &step;
  }
  return kept;
}

}  // namespace verbatim

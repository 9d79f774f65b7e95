#include "evidence/trace/thin.h"

#include <algorithm>
#include <set>
#include <vector>

namespace verbatim {
namespace {

constexpr int64_t kFirstSteps = 100;
constexpr size_t kMostOfAKind = 64;

// Evenly spaced, and ending with the last.
std::vector<int64_t> SomeOf(const std::vector<int64_t>& steps) {
  const size_t stride = (steps.size() + kMostOfAKind - 1) / kMostOfAKind;
  std::vector<int64_t> some;
  for (size_t back = 0; back < steps.size(); back += stride) some.push_back(steps.rbegin()[back]);
  return some;
}

}  // namespace

int RecordsUpTo(const Curve& curve, int64_t step) {
  const auto before = [&](const StepRecord& record) { return record.number() <= step; };
  return std::partition_point(curve.step().begin(), curve.step().end(), before) -
         curve.step().begin();
}

const StepRecord* RecordOf(const Curve& curve, int64_t step) {
  const int count = RecordsUpTo(curve, step);
  return count > 0 && curve.step(count - 1).number() == step ? &curve.step(count - 1) : nullptr;
}

std::optional<double> MeanLoss(const Curve& curve, int64_t after, int64_t last) {
  const int begin = RecordsUpTo(curve, after);
  const int end = RecordsUpTo(curve, last);
  if (begin == end || RecordOf(curve, last) == nullptr) return std::nullopt;
  if (end - begin == last - after) {
    double sum = 0;
    for (int i = begin; i < end; ++i) sum += curve.step(i).loss();
    return sum / (end - begin);
  }
  if (end - begin > 1 || (after > 0 && RecordOf(curve, after) == nullptr)) return std::nullopt;
  return curve.step(begin).mean_loss();
}

Curve Thinned(const Curve& curve, int64_t steps_per_epoch) {
  const int64_t last = LastStep(curve);
  std::set<int64_t> kept = {last};
  std::vector<int64_t> validations;
  std::vector<int64_t> epoch_ends;
  for (const StepRecord& step : curve.step()) {
    const int64_t number = step.number();
    if (number <= kFirstSteps || (number & (number - 1)) == 0) kept.insert(number);
    if (!step.validation().empty()) validations.push_back(number);
    if (steps_per_epoch > 0 && number % steps_per_epoch == 0) epoch_ends.push_back(number);
  }
  for (const int64_t step : SomeOf(validations)) kept.insert(step);
  // With the end of the epoch before, an epoch's mean loss can be told.
  for (const int64_t step : SomeOf(epoch_ends)) kept.insert({step - steps_per_epoch, step});
  kept.erase(0);

  Curve thin;
  for (const int64_t number : kept) {
    const int64_t previous = LastStep(thin);
    StepRecord& step = *thin.add_step() = *RecordOf(curve, number);
    if (number > previous + 1) step.set_mean_loss(*MeanLoss(curve, previous, number));
  }
  return thin;
}

}  // namespace verbatim
